// The script of every page.
import { activateAll, drawAll } from "./blocks.ts";
import { follow } from "./live.ts";

const [main] = document.getElementsByTagName("main");
activateAll(main);
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
if (main.dataset.updates) follow(main, main.dataset.updates);
