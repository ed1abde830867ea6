// Shows the page that the address names, such as #run?name=my-run&turn=12.

import { forgetTroubles } from "./api.js";
import { comparePage } from "./compare.js";
import { h } from "./dom.js";
import { listPage } from "./list.js";
import { runPage } from "./run.js";
import { worldPage } from "./world.js";

const PAGES = new Map(
  Object.entries({ runs: listPage, run: runPage, compare: comparePage, world: worldPage }),
);
let leaving = new AbortController();

function route() {
  leaving.abort();
  leaving = new AbortController();
  forgetTroubles();
  const [asked, query] = location.hash.slice(1).split("?");
  const page = PAGES.has(asked) ? asked : "runs";
  for (const tab of document.querySelectorAll("nav [data-page]")) {
    tab.ariaCurrent = tab.dataset.page === page ? "page" : null;
  }
  const main = h(`main.${page}-page`);
  document.querySelector("main").replaceWith(main);
  document.title = "vharness";
  PAGES.get(page)(main, new URLSearchParams(query), leaving.signal);
}

addEventListener("hashchange", route);
route();
