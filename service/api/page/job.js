// One job: its upload and progress, then its report and downloads.

import { json, request, submit } from "./api.js";
import { $, attempt, element, latest } from "./dom.js";
import { nameOf, rememberName, showHistory } from "./history.js";

const POLL_MILLISECONDS = 250;
// Each output's link, button, query and file ending. The first that a job has is the main one.
const DOWNLOADS = [
  ["labels", "Download labels", "?format=csv", "csv"],
  ["matrix", "Download matrix", "", "json"],
  ["embedding", "Download embedding", "", "json"],
  ["report", "Save report", "", "html"],
];
const nextSignal = latest();

export function closeJob() {
  nextSignal();
  $("job").hidden = true;
  history.replaceState(null, "", location.pathname);
}

/** Upload, then point the address at the job, so that a reload or a bookmark finds it. */
export async function startJob(work) {
  const signal = open(work.file.name, "Uploading");
  $("cancel").onclick = closeJob;
  const job = await submit(work, { signal }).catch(abandon(signal));
  rememberName(job, work.file.name);
  location.hash = job.id;
}

export async function followJob(id) {
  const signal = open(nameOf({ id }), "Waiting");
  await follow(`v1/jobs/${id}`, signal).catch(abandon(signal));
}

const abandon = (signal) => (error) => {
  if (!signal.aborted) closeJob();
  throw error;
};

function open(title, stage) {
  $("job").hidden = $("watch").hidden = $("cancel").hidden = false;
  $("report").hidden = true;
  $("drop").classList.add("compact");
  $("downloads").replaceChildren();
  $("job-title").textContent = title;
  $("job-title").focus();
  showStage(stage);
  return nextSignal();
}

function showStage(stage, done) {
  $("stage").textContent = `${stage[0].toUpperCase()}${stage.slice(1)}…`;
  if (done === undefined) $("progress").removeAttribute("value");
  else $("progress").value = done;
}

async function follow(path, signal) {
  $("cancel").onclick = attempt(() => request(`${path}/cancel`, { method: "POST" }));
  let job = await json(path, { signal });
  while (["queued", "running"].includes(job.status)) {
    showStage(job.stage, job.progress);
    await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
    job = await json(path, { signal });
  }
  await showHistory();
  signal.throwIfAborted();
  if (job.status !== "succeeded") throw new Error(job.error?.detail ?? "The job was cancelled.");
  $("cancel").hidden = true;
  $("downloads").replaceChildren(...downloads(job, path));
  if (job.links.report) {
    showStage("Drawing the report");
    // The labels can still be downloaded if the report fails.
    await attempt(async () => showReport(await (await request(`${path}/report`, { signal })).text()))();
  }
  if (!signal.aborted) $("watch").hidden = true;
}

function showReport(page) {
  const frame = $("report");
  frame.onload = () => {
    const content = frame.contentDocument.documentElement;
    // The card around the frame has margins of its own.
    frame.contentDocument.body.style.paddingInline = 0;
    const fit = () => (frame.style.height = `${content.offsetHeight + 2}px`);
    new frame.contentWindow.ResizeObserver(fit).observe(content);
    fit();
    $("job").scrollIntoView();
  };
  frame.srcdoc = page;
  frame.hidden = false;
}

function downloads(job, path) {
  return DOWNLOADS.filter(([name]) => name in job.links).map(([name, text, query, ending], at) => {
    const file = `${nameOf(job).replace(/\.\w+$/, "")}-${name}.${ending}`;
    const onclick = attempt(() => save(`${path}/${name}${query}`, file));
    return element("button", { className: at ? "" : "primary", onclick }, text);
  });
}

/** A plain link could not carry the API key. */
async function save(path, download) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  element("a", { href, download }).click();
  URL.revokeObjectURL(href);
}
