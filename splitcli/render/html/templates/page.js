// The page reads well without this, which sorts tables and opens the picture's nodes.
"use strict";

function sortKey(cell) {
  const text = cell.firstChild?.firstChild?.textContent ?? cell.firstChild?.textContent ?? "";
  if (!cell.classList.contains("sc-figure")) return text || null;
  const number = parseFloat(text.replace(/[<>=,]/g, ""));
  if (Number.isNaN(number)) return null;
  return number * (text[0] === "<" ? 0.999 : text[0] === ">" ? 1.0001 : 1);
}

const words = new Intl.Collator(undefined, { numeric: true });

// A title sorts one way, then the other, and then puts the rows back. Empty cells go last.
function makeSortable(table) {
  const body = table.tBodies[0];
  const original = [...body.rows];
  const rows = original.filter((row) => !row.classList.contains("sc-divider"));
  const titles = [...table.tHead.rows[0].cells];
  titles.forEach((title, at) => {
    if (!title.textContent || rows.length < 2) return;
    const isFigure = title.classList.contains("sc-figure");
    const ways = isFigure ? ["descending", "ascending"] : ["ascending", "descending"];
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    button.addEventListener("click", () => {
      const way = ways[ways.indexOf(title.getAttribute("aria-sort")) + 1];
      titles.forEach((other) => other.removeAttribute("aria-sort"));
      if (!way) return body.replaceChildren(...original);
      title.setAttribute("aria-sort", way);
      const sign = way === "ascending" ? 1 : -1;
      const compare = (one, other) => {
        const [a, b] = [one, other].map((row) => sortKey(row.cells[at]));
        if (a === null || b === null) return (a === null) - (b === null);
        return sign * (isFigure ? a - b : words.compare(a, b));
      };
      body.replaceChildren(...[...rows].sort(compare));
    });
  });
}

document.querySelectorAll(".sc-table table:has(thead)").forEach(makeSortable);

const dialog = document.querySelector("dialog");
dialog.addEventListener("click", (event) => {
  if (event.target === dialog || event.target.matches("button")) dialog.close();
});

const picture = document.querySelector(".sc-picture");
const hint = document.createElement("p");
hint.className = "sc-dim hint";
hint.textContent = "Click or tap a node for its whole rule and its SQL.";
picture.before(hint);
// An image would hide its nodes from a screen reader.
picture.querySelector("svg").setAttribute("role", "group");

for (const node of document.querySelectorAll("[data-node]")) {
  const contents = document.querySelector(`main [data-opens="${node.dataset.node}"]`);
  const open = () => {
    dialog.lastElementChild.replaceChildren(contents.cloneNode(true));
    dialog.showModal();
  };
  node.setAttribute("tabindex", "0");
  node.setAttribute("role", "button");
  node.addEventListener("click", open);
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    open();
  });
}
