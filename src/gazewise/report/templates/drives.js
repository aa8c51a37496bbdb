// Sorts and filters the study's table, which has a body for each log.
// A cell sorts by its data-value if it has one, and empty cells come last.
(() => {
  const table = document.querySelector("#drives table"), rows = [...table.tBodies], headings = [...table.tHead.rows[0].cells];
  const [text, level, count] = ["text", "level", "count"].map((name) => document.getElementById(`drives-${name}`));
  const byWords = new Intl.Collator(undefined, { numeric: true }).compare;

  function sort(heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const each of headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keyed = rows.map((row) => {
      const cell = row.rows[0].cells[heading.cellIndex];
      return { row, isNumber: "value" in cell.dataset, key: cell.dataset.value ?? cell.textContent.trim() };
    });
    keyed.sort((a, b) => !a.key - !b.key || sign * (a.isNumber ? a.key - b.key : byWords(a.key, b.key)));
    for (const { row } of keyed) table.append(row);
  }

  function filter() {
    const words = text.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const said = [...row.querySelectorAll("td")].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !(["", row.dataset.level].includes(level.value) && words.every((word) => said.includes(word)));
    }
    count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} logs`;
  }

  for (const heading of headings) {
    heading.onclick = () => sort(heading);
    heading.onkeydown = (event) => {
      if (!["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      sort(heading);
    };
  }
  text.oninput = level.onchange = filter;
  filter();
})();
