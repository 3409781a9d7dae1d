// SPDX-License-Identifier: Apache-2.0
// Sorts and filters the tables. A table is a tree, flat unless its rows have depths, and stays one.

function treeOf(rows) {
  const path = [{ children: [] }];
  for (const row of rows) {
    const node = { row, children: [] };
    path.length = Math.min(path.length, 1 + Number(row.style.getPropertyValue("--depth")));
    path.at(-1).children.push(node);
    path.push(node);
  }
  return path[0].children;
}

function comparisonOf(header) {
  const sign = header.getAttribute("aria-sort") === "descending" ? -1 : 1;
  const cell = (node) => node.row.cells[header.cellIndex];
  const words = new Intl.Collator("en", { numeric: true });
  return header.classList.contains("number")
    ? (a, b) => sign * (cell(a).dataset.number - cell(b).dataset.number)
    : (a, b) => sign * words.compare(cell(a).textContent, cell(b).textContent);
}

function enliven(table) {
  const body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];
  const roots = treeOf(body.rows);
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the rows" });
  const reset = button("First order", () => sortBy(null), { disabled: "" });
  const noMatch = html("p", { class: "hint", role: "status", hidden: "" });

  // The filter reads the columns of names, and not those of places or the hidden callers.
  const named = headers.filter((header) => ["Label", "Name", "From", "To"].includes(header.textContent));
  const searched = named.length > 0 ? named : headers.slice(0, 1);
  const namesOf = (row) => searched.map(({ cellIndex }) => row.cells[cellIndex].textContent.toLowerCase());

  // A row that matches keeps its ancestors in view. Returns whether any of the nodes is shown.
  const place = (nodes, compare, wanted) => [...nodes].sort(compare).map(({ row, children }) => {
    body.append(row);
    const matches = namesOf(row).some((name) => name.includes(wanted));
    row.hidden = !place(children, compare, wanted) && !matches;
    return !row.hidden;
  }).includes(true);
  const update = () => {
    const sorted = headers.find((header) => header.hasAttribute("aria-sort"));
    reset.disabled = !sorted;
    noMatch.hidden = place(roots, sorted ? comparisonOf(sorted) : () => 0, filter.value.trim().toLowerCase());
    noMatch.textContent = `No row has \u201c${filter.value.trim()}\u201d in its name.`;
  };
  const sortBy = (header) => {
    const order = header?.getAttribute("aria-sort");
    for (const other of headers) other.removeAttribute("aria-sort");
    const isDescending = order ? order === "ascending" : header?.classList.contains("number");
    header?.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    update();
  };

  const controls = html("div", { class: "controls" }, filter, reset);
  controls.hidden = body.rows.length <= 4;
  table.parentElement.before(controls);
  table.parentElement.after(noMatch);
  // A narrow window stacks the cells of a row, each with its heading.
  for (const cell of body.querySelectorAll("td")) cell.dataset.heading = headers[cell.cellIndex].textContent;
  for (const name of body.querySelectorAll("summary")) name.replaceChildren(...inTwoParts(name.textContent));
  filter.oninput = update;
  for (const header of headers) header.onclick = () => sortBy(header);
}

document.querySelectorAll("table").forEach(enliven);
