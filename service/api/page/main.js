// Joins the parts of the page: choose a file, check its columns, run, read.

import { askForKey, request, setKey, submit } from "./api.js";
import { columnOptions, forgetColumns, showColumns, suggestId } from "./columns.js";
import { $, attempt, counted, latest } from "./dom.js";
import { showHistory } from "./history.js";
import { closeJob, followJob, startJob } from "./job.js";
import { chosenOptions, forgetOptions, loadMethods, showMethod } from "./options.js";

const EXAMPLE = "customers.csv";
const nextPreview = latest();
const methodsLoaded = loadMethods();
let file;

function work() {
  const kind = $("kind").value;
  return { file, method: $("method").value, kind, options: { ...chosenOptions(), ...columnOptions(kind) } };
}

async function preview() {
  const signal = nextPreview();
  $("drop-hint").textContent = "Reading…";
  try {
    const read = await submit(work(), { query: "?validate_only=true", signal });
    $("drop-hint").textContent = `${counted(read.n_rows, "row")}, ${counted(read.n_columns, "column")}`;
    showColumns(read);
    return read;
  } catch (error) {
    if (!signal.aborted) $("drop-hint").textContent = "It could not be read.";
    // An ambiguous date or number is settled by one of the further options.
    if (error.cause?.startsWith("ambiguous")) $("more").open = true;
    throw error;
  }
}

async function useFile(chosen) {
  await methodsLoaded;
  file = chosen;
  closeJob();
  forgetColumns();
  forgetOptions();
  $("drop").classList.add("compact");
  $("drop-title").textContent = file.name;
  $("setup").hidden = false;
  $("reading").open = true;
  if (suggestId(await preview())) await preview();
}

async function showAddressed() {
  const id = location.hash.slice(1);
  if (/^\w+$/.test(id)) await followJob(id);
  else closeJob();
}

async function start() {
  await Promise.all([methodsLoaded, showHistory()]);
  if (location.hash) await showAddressed();
}

$("choose").onclick = () => $("file").click();
$("file").onchange = attempt(async ({ target }) => {
  const [chosen] = target.files;
  // Emptied, so that choosing the same file after editing it counts as a change.
  target.value = "";
  if (chosen) await useFile(chosen);
});
$("example").onclick = attempt(async () => {
  const content = await (await request(`page/${EXAMPLE}`)).blob();
  await methodsLoaded;
  // The example is for the default method, kind and options.
  $("setup").reset();
  showMethod();
  $("kind").selectedIndex = 0;
  await useFile(new File([content], EXAMPLE));
});

document.ondragover = (event) => {
  event.preventDefault();
  $("drop").classList.add("over");
};
document.ondragleave = () => $("drop").classList.remove("over");
document.ondrop = attempt(async (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  const [dropped] = event.dataTransfer.files;
  if (dropped) await useFile(dropped);
});

$("setup").onchange = ({ target }) => {
  if (target === $("method")) showMethod();
  // The number of clusters does not change how the file is read, and a preview uploads it again.
  if (target.name !== "n_clusters") attempt(preview)();
};
$("setup").onsubmit = attempt(async (event) => {
  event.preventDefault();
  $("reading").open = $("more").open = false;
  await startJob(work());
});

$("show-history").onclick = () => $("history-title").focus();
$("show-key").onclick = askForKey;
$("key-form").onsubmit = attempt(async (event) => {
  event.preventDefault();
  setKey($("key").value.trim());
  $("key-form").hidden = true;
  $("choose").focus();
  await start();
  if (file && !location.hash) await useFile(file);
});

window.onhashchange = attempt(showAddressed);
attempt(start)();
