// Shows the page that the address names, such as #run?name=my-run&turn=12.

import { onAddress } from "./address.js";
import { ServedRun } from "./api.js";
import { comparePage } from "./compare.js";
import { listPage } from "./list.js";
import { runPage } from "./run.js";
import { worldPage } from "./world.js";

const PAGES = {
  runs: listPage,
  run: (main, view, signal) => runPage(main, new ServedRun(Object.fromEntries(view), signal), view, signal),
  compare: comparePage,
  world: worldPage,
};

onAddress((main, hash, signal) => {
  const [asked, view] = hash.split("?");
  const page = Object.hasOwn(PAGES, asked) ? asked : "runs";
  for (const tab of document.querySelectorAll("nav [data-page]")) {
    tab.ariaCurrent = tab.dataset.page === page ? "page" : null;
  }
  document.title = "vharness";
  PAGES[page](main, new URLSearchParams(view), signal);
});
