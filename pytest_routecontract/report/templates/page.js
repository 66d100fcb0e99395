for (const root of document.querySelectorAll(".cases")) {
  const suite = root.closest(".suite");
  const cases = new CaseTable(root);
  for (const matrix of suite.querySelectorAll(".confusion")) new Matrix(matrix, cases);
  for (const link of suite.querySelectorAll("[data-key]")) {
    const { key, router } = link.dataset;
    link.onclick = () => cases.reveal(key, (row) => row.keys.includes(key), router);
  }
}

document.addEventListener("submit", (event) => event.preventDefault());
