// A served page follows its monitor, can be paused, and keeps its last state when the monitor ends.
import { formatMoment } from "../numbers.ts";
import { replaceContent } from "./blocks.ts";

export function follow(main: Element, path: string): void {
  const status = document.createElement("span");
  const pause = document.createElement("button");
  const bar = Object.assign(document.createElement("div"), { className: "live" });
  bar.append(status, pause);
  main.before(bar);

  let state: "live" | "away" | "ended" = "live";
  let paused = false;
  let waiting: { html: string; timeMs: number } | undefined;
  let shownMs = Date.now();

  function show(): void {
    if (waiting && !paused) {
      replaceContent(main, waiting.html);
      shownMs = waiting.timeMs;
      waiting = undefined;
    }
    const time = `${formatMoment(shownMs).slice(11)} UTC`;
    const texts = {
      live: `Live, at ${time}.`,
      away: `The monitor does not answer. This is its last state, from ${time}.`,
      ended: `The monitor has ended. This is its last state, from ${time}.`,
    };
    status.textContent = paused ? `Paused at ${time}.` : texts[state];
    pause.textContent = paused ? "Resume" : "Pause";
    pause.hidden = state === "ended" && !paused;
  }

  const events = new EventSource(path);
  events.onmessage = ({ data }) => {
    const { html, last } = JSON.parse(data);
    waiting = { html, timeMs: Date.now() };
    state = last ? "ended" : "live";
    if (last) events.close();
    show();
  };
  events.onerror = () => {
    state = "away";
    show();
  };
  pause.onclick = () => {
    paused = !paused;
    show();
  };
  show();
}
