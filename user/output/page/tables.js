// SPDX-License-Identifier: GPL-2.0-only
// The sortable tables, and their CSV.
/* global byId, html, button, command, collator, sum, clamp, joined, sizeText, countText, timeText, durationText */
/* global blameOf */
/* exported drawTables, resetTables */
"use strict";

const PAGE_ROWS = 100;

// A column has a title, the value that it sorts by, and how that is shown. Amounts sort largest first.
const textColumn = (title, field) => ({ title, valueOf: item => item.row[field], text: String });
const amountColumn = (title, valueOf, text) => ({ title, valueOf, text, isAmount: true });
const timeColumn = (title, field) => ({
  title,
  valueOf: (item, model) => model.at(item.row[field]),
  text: at => timeText(at),
});
const sizeColumn = (title, field) => amountColumn(title, item => item.row[field], sizeText);

const TABLES = {
  processes: {
    title: "Processes",
    csv: "node job run step pid ppid uid comm started ended status peak_rss program rank cpu",
    columns: [
      { title: "program", valueOf: item => item.name, text: String },
      textColumn("pid", "pid"),
      textColumn("rank", "rank"),
      textColumn("node", "node"),
      textColumn("step", "step"),
      timeColumn("started", "started"),
      amountColumn(
        "life",
        item => (item.row.started ? item.to - item.from : undefined),
        seconds => durationText(seconds),
      ),
      textColumn("status", "status"),
      amountColumn(
        "CPU time",
        item => item.row.cpu,
        seconds => durationText(seconds),
      ),
      sizeColumn("peak memory", "peak_rss"),
    ],
    by: "peak memory",
  },
  segments: {
    title: "Segments",
    csv:
      "node job run segment kind name creator_pid created first_mapped " +
      "unlinked last_unmapped freed bytes peak_resident mappers state",
    columns: [
      textColumn("name", "name"),
      textColumn("node", "node"),
      textColumn("segment", "segment"),
      textColumn("kind", "kind"),
      textColumn("creator's pid", "creator_pid"),
      timeColumn("created", "created"),
      timeColumn("deleted", "unlinked"),
      timeColumn("freed", "freed"),
      sizeColumn("size", "bytes"),
      sizeColumn("peak in RAM", "peak_resident"),
      amountColumn("mapped by", item => item.row.mappers, countText),
      textColumn("state", "state"),
    ],
    by: "peak in RAM",
  },
  connections: {
    title: "Connections",
    csv: "node job run step pid comm started duration local remote interface errno",
    columns: [
      textColumn("command", "comm"),
      textColumn("pid", "pid"),
      textColumn("node", "node"),
      textColumn("step", "step"),
      timeColumn("started", "started"),
      amountColumn(
        "duration",
        item => item.row.duration,
        seconds => durationText(seconds, 1e-6),
      ),
      textColumn("local", "local"),
      textColumn("remote", "remote"),
      textColumn("interface", "interface"),
      textColumn("error", "errno"),
    ],
    by: "duration",
  },
};

const orders = Object.fromEntries(Object.entries(TABLES).map(([sort, { by }]) => [sort, { by, sign: -1, page: 0 }]));

function resetTables() {
  for (const order of Object.values(orders)) order.page = 0;
}

// As the CSV options write it: a spreadsheet must not run a name as a formula.
function csvCell(column, value) {
  if (value === undefined) return "";
  if (["cpu", "duration"].includes(column)) return value.toFixed(6);
  const text = String(value).replace(/^[-=+@]/, sign => `\\x${sign.charCodeAt(0).toString(16)}`);
  return /[",]/.test(text) ? `"${text.replace(/"/g, '""')}"` : text;
}

function download(name, columns, items) {
  const lines = [columns, ...items.map(({ row }) => columns.map(column => csvCell(column, row[column])))];
  html("a", {
    href: URL.createObjectURL(
      new Blob(
        lines.map(cells => `${cells.join(",")}\r\n`),
        { type: "text/csv" },
      ),
    ),
    download: name,
  }).click();
}

// Empty cells come last, whichever way it sorts.
function sorted(model, items, column, sign) {
  const compare = ([a], [b]) => {
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
  };
  return items
    .map(item => [column.valueOf(item, model), item])
    .sort(compare)
    .map(([, item]) => item);
}

function bodyRow(model, item, columns) {
  return html(
    "tr",
    { class: blameOf(item) },
    columns.map(column => {
      const value = column.valueOf(item, model);
      return html(
        "td",
        { class: column.isAmount ? "number" : column.title === "name" ? "name" : "" },
        value !== undefined && column.text(value),
      );
    }),
  );
}

function pager(order, count, redraw) {
  const turn = (label, step) =>
    Object.assign(
      button(label, () => redraw({ page: order.page + step })),
      { disabled: order.page + step < 0 || (order.page + step) * PAGE_ROWS >= count },
    );
  const first = order.page * PAGE_ROWS;
  const shown = `rows ${countText(first + 1)} to ${countText(Math.min(count, first + PAGE_ROWS))}`;
  return count > PAGE_ROWS && html("span", { class: "pages faint" }, shown, turn("Previous", -1), turn("Next", 1));
}

function drawTable(model, sort, found, isWhole) {
  const { title, csv, columns } = TABLES[sort];
  const { report } = model;
  const order = orders[sort];
  const section = byId(sort);
  const kept = model.nodes.flatMap(node => node[sort]).filter(item => !item.isStandIn);
  const total = sum(model.nodes.map(node => node.counts[sort]));
  const items = sorted(
    model,
    kept.filter(item => !found || found.has(item)),
    columns.find(column => column.title === order.by),
    order.sign,
  );
  order.page = clamp(order.page, 0, Math.max(0, Math.ceil(items.length / PAGE_ROWS) - 1));

  // The keyboard's place and the sideways scroll outlast the redraw.
  const redraw = changes => {
    const place = [...section.querySelectorAll("button")].indexOf(document.activeElement);
    const { scrollLeft } = section.querySelector(".table");
    Object.assign(order, changes);
    drawTable(model, sort, found, false);
    section.querySelector(".table").scrollLeft = scrollLeft;
    if (place >= 0) section.querySelectorAll("button")[place].focus();
  };
  const heads = columns.map(column =>
    html(
      "th",
      {
        class: column.isAmount ? "number" : "",
        "aria-sort": order.by !== column.title ? "none" : order.sign > 0 ? "ascending" : "descending",
      },
      button(column.title, () =>
        redraw({ by: column.title, sign: order.by === column.title ? -order.sign : column.isAmount ? -1 : 1, page: 0 }),
      ),
    ),
  );
  const page = isWhole ? items : items.slice(order.page * PAGE_ROWS, (order.page + 1) * PAGE_ROWS);
  const file = joined("-", "job", report.jobid, report.run && `run${report.run}`, sort, items.length < total && "part");

  section.hidden = !total;
  section.replaceChildren(
    html(
      "h2",
      {},
      `${title} (${items.length < total ? `${countText(items.length)} of ` : ""}${countText(total)})`,
      items.length > 0 && button("Download CSV", () => download(`${file}.csv`, csv.split(" "), items)),
      pager(order, items.length, redraw),
    ),
    html(
      "p",
      { class: "faint" },
      kept.length < total && [
        `This page has room for ${countText(kept.length)} of them. For all, run `,
        command(`shmwatch export --${sort}-csv ${sort}.csv`),
        ` with the recording, or with -j ${report.jobid}.`,
      ],
    ),
    items.length
      ? html(
          "div",
          { class: "table", tabindex: 0 },
          html(
            "table",
            {},
            html("thead", {}, html("tr", {}, heads)),
            html(
              "tbody",
              {},
              page.map(item => bodyRow(model, item, columns)),
            ),
          ),
        )
      : html("p", {}, found && "Nothing matches."),
  );
}

// `found` is the filter's items, or null. For paper, `isWhole` gives every row.
function drawTables(model, found, isWhole) {
  for (const sort of Object.keys(TABLES)) drawTable(model, sort, found, isWhole);
}
