// SPDX-License-Identifier: GPL-2.0-only
// The sortable tables, and their CSV.
/* global byId, html, sizeText, timeText, secondsIn, matches */
/* exported drawTables */
"use strict";

const ROWS_AT_FIRST = 100;

const TABLES = {
  segments: {
    columns: "node job run segment kind name creator_pid created first_mapped unlinked last_unmapped freed bytes peak_resident mappers state",
    searched: ["name", "creator_pid"],
    order: { by: "peak_resident", sign: -1 },
  },
  connections: {
    columns: "node job run step pid comm started duration local remote interface errno",
    searched: ["comm", "pid", "remote"],
    order: { by: "duration", sign: -1 },
  },
};

function cellText(job, column, value) {
  if (value === undefined) return "";
  if (["bytes", "peak_resident"].includes(column)) return sizeText(value);
  if (["created", "first_mapped", "unlinked", "last_unmapped", "freed", "started"].includes(column)) return timeText(secondsIn(job, value));
  return column === "duration" ? timeText(value, 0.000001) : String(value);
}

// As --segments-csv writes it: a spreadsheet must not run a name as a formula.
function csvCell(value) {
  const text = String(value === undefined ? "" : value).replace(/^[-=+@]/, sign => `\\x${sign.charCodeAt(0).toString(16)}`);
  return /[",]/.test(text) ? `"${text.replace(/"/g, '""')}"` : text;
}

function download(name, columns, rows) {
  const csv = [columns, ...rows.map(row => columns.map(column => row[column]))].map(cells => `${cells.map(csvCell).join(",")}\r\n`);
  html("a", { href: URL.createObjectURL(new Blob(csv, { type: "text/csv" })), download: `${name}.csv` }).click();
}

function compare(a, b) {
  if (a === undefined || b === undefined) return (a !== undefined) - (b !== undefined);
  return typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true });
}

function button(label, action) {
  const node = html("button", { type: "button" }, label);
  node.addEventListener("click", action);
  return node;
}

function drawTable(job, name, filter, most) {
  const { searched, order } = TABLES[name];
  const columns = TABLES[name].columns.split(" ");
  const shown = columns.filter(column => !["job", "run", "first_mapped", "last_unmapped"].includes(column));
  const rows = job[name].filter(row => matches(filter, ...searched.map(column => row[column])));
  rows.sort((a, b) => order.sign * compare(a[order.by], b[order.by]));

  const heads = shown.map((column, index) => {
    const sort = () => {
      Object.assign(order, { by: column, sign: order.by === column ? -order.sign : 1 });
      drawTable(job, name, filter, most);
      byId(name).querySelectorAll("th button")[index].focus();
    };
    const direction = order.sign > 0 ? "ascending" : "descending";
    return html("th", { "aria-sort": order.by === column ? direction : "none" }, button(column.replace("_", " "), sort));
  });
  const body = rows.slice(0, most).map(row => html("tr", {}, ...shown.map(column => html("td", {}, cellText(job, column, row[column])))));
  const title = html("h2", {}, `${name[0].toUpperCase()}${name.slice(1)} (${rows.length.toLocaleString("en")})`, button("Download CSV", () => download(name, columns, rows)));
  if (rows.length > most) title.append(button(`Show all, not ${most}`, () => drawTable(job, name, filter, Infinity)));
  byId(name).hidden = !job[name].length;
  byId(name).replaceChildren(title, html("div", { class: "table" }, html("table", {}, html("thead", {}, html("tr", {}, ...heads)), html("tbody", {}, ...body))));
}

function drawTables(job, filter) {
  for (const name of Object.keys(TABLES)) drawTable(job, name, filter, ROWS_AT_FIRST);
}
