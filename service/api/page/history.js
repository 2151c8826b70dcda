// The list of earlier jobs. The service keeps no file names, so this browser remembers them.

import { json, request } from "./api.js";
import { $, attempt, element } from "./dom.js";

const PAGE_SIZE = 10;

export const rememberName = (job, name) => localStorage.setItem(`job:${job.id}`, name);
export const nameOf = (job) => localStorage.getItem(`job:${job.id}`) ?? `Job ${job.id.slice(0, 8)}`;

export async function showHistory(cursor) {
  const page = await json(`v1/jobs?${new URLSearchParams({ limit: PAGE_SIZE, ...(cursor && { cursor }) })}`);
  const items = page.jobs.map(item);
  $("jobs")[cursor ? "append" : "replaceChildren"](...items);
  if (cursor) items[0]?.firstChild.focus();
  $("history").hidden = $("show-history").hidden = !$("jobs").children.length;
  $("older").hidden = !page.next_cursor;
  $("older").onclick = attempt(() => showHistory(page.next_cursor));
}

function item(job) {
  const when = new Date(job.created_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const erase = { className: "link", ariaLabel: `Delete ${nameOf(job)}`, onclick: attempt(() => remove(job)) };
  return element(
    "li",
    {},
    element("a", { href: `#${job.id}` }, nameOf(job)),
    element("span", {}, `${job.method}, ${job.kind}`),
    element("span", {}, when),
    element("span", { className: job.status }, job.status),
    element("button", erase, "Delete"),
  );
}

async function remove(job) {
  if (!confirm(`Delete ${nameOf(job)}, with its input and results?`)) return;
  await request(`v1/jobs/${job.id}`, { method: "DELETE" });
  localStorage.removeItem(`job:${job.id}`);
  if (location.hash === `#${job.id}`) location.hash = "";
  await showHistory();
  $("history-title").focus();
}
