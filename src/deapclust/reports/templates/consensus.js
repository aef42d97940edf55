"use strict";
// The switch between values of k, the charts that it shows, and tables that sort and download.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const plots = [];
let k, pointedAt;

function showK(value) {
  k = Number(value);
  closeTips();
  for (const part of all("[data-k]")) part.hidden = Number(part.dataset.k) !== k;
  for (const button of all("nav button")) button.ariaPressed = Number(button.value) === k;
  plots.forEach(showParts);
  drawCharts();
}

function showParts(plot) {
  for (const part of plot.renderers) if (part.tags.length) part.visible = part.tags[0] === k;
}

// A finger cannot hover, so a tap stands for it.
function pointAt(event) {
  const { clientX, clientY } = event;
  const move = new PointerEvent("pointermove", { clientX, clientY, view: window, isPrimary: true });
  pointedAt = event.composedPath()[0];
  pointedAt.dispatchEvent(move);
}

// Nor does a finger ever leave a chart, which is what closes its tip.
function closeTips() {
  pointedAt?.dispatchEvent(new PointerEvent("pointerout", { view: window, isPrimary: true }));
  pointedAt = null;
}

// A chart is drawn when it first shows.
function drawCharts() {
  for (const script of all(".chart > script")) {
    const box = script.parentElement;
    if (box.closest("[hidden], details:not([open])")) continue;
    script.remove();
    box.onclick = pointAt;
    Bokeh.embed.embed_item(JSON.parse(script.textContent), box).then((views) => {
      const [view] = views;
      plots.push(view.model);
      showParts(view.model);
      box.classList.add("drawn");
    });
  }
}

function csvCell(value) {
  if (typeof value === "number") return value;
  const isFormula = /^(\s*[=+\-@]|[\t\r])/.test(value) && !/^[-+]\d+(\.\d+)?$/.test(value);
  return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function download(name, rows) {
  const text = rows.map((row) => row.map(csvCell).join(",") + "\r\n").join("");
  const link = document.createElement("a");
  // Without the byte order mark, Excel does not read the file as UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  link.download = name;
  link.click();
}

// `rows` holds each row's values. It is sorted in place, and then `draw` is called.
function activate(box, rows, draw) {
  const heads = all("thead th", box);
  const inFileOrder = [...rows];
  // A plain name is of the k on show, in the file as on the page.
  const nameOf = ({ textContent, hidden, dataset }) => textContent.trim() + (hidden ? ` at k = ${dataset.k}` : "");
  const byText = new Intl.Collator(undefined, { numeric: true }).compare;
  const isNumber = (value) => typeof value === "number";
  const compare = (a, b) =>
    isNumber(a) && isNumber(b) ? a - b : isNumber(b) - isNumber(a) || byText(a, b);
  heads.forEach((head, column) => {
    head.onclick = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      rows.sort((a, b) => sign * compare(a[column], b[column]));
      draw();
    };
  });
  const button = box.querySelector(".download");
  button.onclick = () => download(button.value, [heads.map(nameOf), ...inFileOrder]);
  box.classList.add("active");
}

function activateWritten(box) {
  const body = box.querySelector("tbody");
  const valueOf = (cell) => ("number" in cell.dataset ? Number(cell.dataset.number) : cell.textContent);
  const rows = [...body.rows].map((line) => Object.assign([...line.cells].map(valueOf), { line }));
  activate(box, rows, () => body.append(...rows.map((row) => row.line)));
}

async function activateSamples(box) {
  const bytes = Uint8Array.from(atob(box.querySelector("script").textContent), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const columns = await new Response(stream).json();
  const rows = columns[0].map((_, row) => columns.map((cells) => cells[row]));
  const [heads, body, search] = [all("thead th", box), box.querySelector("tbody"), box.querySelector("input")];
  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const found = rows.filter((row) => String(row[0]).toLowerCase().includes(wanted));
    body.replaceChildren();
    for (const row of found.slice(0, 200)) {
      const line = body.insertRow();
      heads.forEach((head, column) => {
        const cell = Object.assign(line.insertCell(), { className: head.className, dir: "auto" });
        const value = row[column];
        cell.textContent = value === -1 ? "none" : "share" in head.dataset ? value.toFixed(2) : value;
        cell.hidden = head.hidden;
        Object.assign(cell.dataset, head.dataset);
      });
    }
    box.querySelector("output").value = `Showing ${body.rows.length} of ${found.length.toLocaleString("en")}`;
  }
  activate(box, rows, draw);
  search.oninput = draw;
  const confidence = box.querySelector("th[data-share]");
  if (confidence) confidence.click();
  else draw();
}

for (const button of all("nav button")) button.onclick = () => showK(button.value);
for (const details of all("details")) details.ontoggle = drawCharts;
for (const type of ["pointerdown", "scroll", "resize"]) addEventListener(type, closeTips, true);
all(".table:not(#samples)").forEach(activateWritten);
activateSamples(document.getElementById("samples"));
showK(document.querySelector("main").dataset.chosen);
