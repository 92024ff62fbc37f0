// One chart on the page. What the reader chose (the range, the series, the cursor) outlives a change of its data.
import type UPlot from "uplot";
import {
  namedTicks,
  type PlotAxis,
  type PlotData,
  type PlotSeries,
  type Range,
  rangeOf,
  ticksOf,
  tickTexts,
  titleOf,
} from "./axis.ts";
import { colourOf, drawMarks, FONT, styleOf, swatchHtml } from "./marks.ts";
import { nearestX, readoutLines } from "./readout.ts";

/** The library stands before this script in the page. */
declare const uPlot: typeof UPlot;

const HEIGHT_PX = 250;
const TICK_ROOM_PX = { x: 72, y: 32 };
const SLANTED_ROOM_PX = 20;
const CHARACTER_PX = 7;
/** A shorter drag is a tap. */
const LEAST_DRAG_PX = 8;

/** The charts that share a range and a cursor. Most are alone in theirs. */
interface View {
  plots: Set<Plot>;
  range?: Range;
  cursorX?: number;
}

const sharedView: View = { plots: new Set() };

function element<Name extends keyof HTMLElementTagNameMap>(name: Name, className: string, text = "") {
  return Object.assign(document.createElement(name), { className, textContent: text });
}

function axisOptions(name: "x" | "y", read: () => PlotAxis): UPlot.Axis {
  const widest = (texts: string[]): number => Math.max(0, ...texts.map(({ length }) => length)) * CHARACTER_PX;
  /** Names that do not fit side by side are slanted, so that each is there. */
  const isSlanted = ({ width }: UPlot): boolean => {
    const names = namedTicks(read())?.map(({ text }) => text) ?? [];
    return name === "x" && names.length * (widest(names) + CHARACTER_PX) > width - 90;
  };
  const lines = { stroke: () => colourOf("--line"), width: 1 };
  return {
    font: FONT,
    labelFont: FONT,
    label: titleOf(read()) || undefined,
    labelSize: 18,
    stroke: () => colourOf("--faint"),
    grid: { ...lines, show: name === "y" },
    ticks: { ...lines, size: 4 },
    // The library's own ticks are not used, but it draws no axis where it finds no step that fits.
    space: 1,
    splits: (plot, _, low, high) => {
      const lengthPx = (name === "x" ? plot.width : plot.height) - 70;
      const named = namedTicks(read())?.filter(({ at }) => at >= low && at <= high);
      if (named === undefined)
        return ticksOf(read(), [low, high], Math.max(2, Math.floor(lengthPx / TICK_ROOM_PX[name])));
      const scaled = read().log ? Math.log : Number;
      const pxOf = (at: number): number => (lengthPx * scaled(at)) / (scaled(high) - scaled(low));
      const roomPx = isSlanted(plot) ? SLANTED_ROOM_PX : widest(named.map(({ text }) => text));
      const ticks: number[] = [];
      for (const { at } of named) if (!(pxOf(at) - pxOf(ticks[ticks.length - 1]) < roomPx)) ticks.push(at);
      return ticks;
    },
    rotate: (plot) => (isSlanted(plot) ? -35 : 0),
    filter: (_, ticks) => ticks,
    values: (_, ticks) => tickTexts(read(), ticks),
    size: (plot, texts) =>
      name === "x" ? 26 + (isSlanted(plot) ? widest(texts ?? []) / 2 : 0) : 14 + widest(texts ?? []),
  };
}

export class Plot {
  readonly #view: View;
  readonly #hidden = new Set<string>();
  readonly #legend = element("div", "legend");
  readonly #host = element("div", "plot");
  readonly #cursor = element("div", "cursor");
  readonly #readout = element("output", "");
  readonly #reset = element("button", "reset", "Show all");
  #data: PlotData;
  #plot: UPlot;

  constructor(figure: Element, data: PlotData) {
    this.#data = data;
    this.#view = data.x.shared ? sharedView : { plots: new Set() };
    this.#view.plots.add(this);
    this.#reset.onclick = () => this.#zoom(undefined);
    this.#host.append(this.#reset);
    figure.append(this.#legend, this.#host);
    this.#plot = this.#create();
    document.addEventListener("pointerup", ({ target }) => {
      if (!(target as Element).closest(".plot, .key") && this.#view.cursorX !== undefined) this.#point(undefined);
    });
    new ResizeObserver(() => this.#plot.setSize(this.#size())).observe(this.#host);
  }

  /** Call `draw` once every chart of the page has its data, since they may share a range. */
  update(data: PlotData): void {
    const namesOf = ({ series }: PlotData): string => JSON.stringify(series.map(({ name }) => name));
    const sameSeries = namesOf(data) === namesOf(this.#data);
    this.#data = data;
    if (sameSeries) return;
    this.#plot.destroy();
    this.#plot = this.#create();
  }

  draw(): void {
    this.#reset.hidden = this.#view.range === undefined;
    this.#plot.batch(() => {
      this.#plot.setData(this.#columns());
      for (const [at, { name }] of this.#data.series.entries())
        this.#plot.setSeries(at + 1, { show: !this.#hidden.has(name) });
    });
    this.#showCursor();
  }

  remove(): void {
    this.#view.plots.delete(this);
    this.#plot.destroy();
  }

  get #shown(): PlotSeries[] {
    return this.#data.series.filter(({ name }) => !this.#hidden.has(name));
  }

  #size(): { width: number; height: number } {
    return { width: this.#host.clientWidth, height: HEIGHT_PX };
  }

  #columns(): UPlot.AlignedData {
    return uPlot.join(this.#data.series.map(({ xs, ys }) => [xs, ys]));
  }

  #xRange(): Range {
    const { x, rules } = this.#data;
    if (this.#view.range) return this.#view.range;
    if (x.names) return [-0.5, x.names.length - 0.5];
    const series = [...this.#view.plots].flatMap((plot) => plot.#data.series);
    const ends = series.flatMap(({ xs }) => [...xs.slice(0, 1), ...xs.slice(-1)]);
    return rangeOf([...ends, ...rules.flatMap(({ axis, at }) => (axis === "x" ? at : []))], x.log, 0.03);
  }

  #yRange(): Range {
    const { y, rules } = this.#data;
    const [left, right] = this.#xRange();
    // The points just outside the range count too, since their lines enter it.
    const isNear = (xs: number[], at: number): boolean =>
      (xs[at + 1] ?? xs[at]) >= left && (xs[at - 1] ?? xs[at]) <= right;
    const values = this.#shown.flatMap(({ xs, ys, intervals }) =>
      ys.flatMap((value, at) => (isNear(xs, at) ? [value, ...(intervals?.[at] ?? [])] : [])),
    );
    const known = [
      ...values.filter((value) => value !== null),
      ...rules.flatMap(({ axis, at }) => (axis === "y" ? at : [])),
    ];
    if (y.log || y.zoom) return rangeOf(known, y.log, 0.08);
    const [low, high] = rangeOf([0, ...known], false, 0.08);
    return [known.some((value) => value < 0) ? low : 0, high];
  }

  #create(): UPlot {
    const { x, y, series } = this.#data;
    const lines = series.map(({ mark }, at): UPlot.Series => {
      const { variable, dash } = styleOf(at);
      return {
        stroke: () => colourOf(variable),
        width: mark === "dots" ? 0 : 1.8,
        dash: dash.map((px) => px * devicePixelRatio),
        points: { show: false },
      };
    });
    const options: UPlot.Options = {
      ...this.#size(),
      padding: [10, Math.max(22, ...(namedTicks(x) ?? []).map(({ text }) => (text.length * CHARACTER_PX) / 1.8)), 0, 0],
      legend: { show: false },
      // The library follows only a mouse, so pointers are followed here.
      cursor: { show: false },
      scales: {
        x: { time: false, distr: x.log ? 3 : 1, range: () => this.#xRange() },
        y: { distr: y.log ? 3 : 1, range: () => this.#yRange() },
      },
      axes: [axisOptions("x", () => this.#data.x), axisOptions("y", () => this.#data.y)],
      series: [{}, ...lines],
      hooks: { draw: [(plot) => drawMarks(plot, this.#data)] },
    };
    const plot = new uPlot(options, this.#columns(), this.#host);
    plot.over.append(this.#cursor, this.#readout);
    this.#followPointer(plot);
    const keys = series.length > 1 ? series.map((one, at) => this.#key(one, at)) : [];
    this.#legend.replaceChildren(...keys, element("span", "hint", "Drag to zoom"));
    return plot;
  }

  /** A press hides or shows the series. */
  #key(series: PlotSeries, index: number): HTMLElement {
    const key = element("button", "key");
    key.innerHTML = swatchHtml(series, index);
    key.append(series.name);
    key.ariaPressed = String(!this.#hidden.has(series.name));
    key.onclick = () => {
      if (!this.#hidden.delete(series.name)) this.#hidden.add(series.name);
      key.ariaPressed = String(!this.#hidden.has(series.name));
      this.draw();
    };
    return key;
  }

  #followPointer(plot: UPlot): void {
    const { over } = plot;
    const band = element("div", "band");
    over.append(band);
    let fromPx: number | undefined;
    const pxOf = ({ clientX }: MouseEvent): number =>
      Math.min(over.clientWidth, Math.max(0, clientX - over.getBoundingClientRect().left));
    const showBand = (leftPx: number, widthPx: number): unknown =>
      Object.assign(band.style, { left: `${leftPx}px`, width: `${widthPx}px` });
    over.onpointerdown = (event) => {
      // A narrow chart has no room for a finger's reading, which stands below it.
      if (event.pointerType === "mouse") over.append(this.#readout);
      else for (const other of this.#view.plots) other.#host.after(other.#readout);
      fromPx = pxOf(event);
      over.setPointerCapture(event.pointerId);
      this.#point(plot.posToVal(fromPx, "x"));
    };
    over.onpointermove = (event) => {
      if (fromPx !== undefined) showBand(Math.min(fromPx, pxOf(event)), Math.abs(pxOf(event) - fromPx));
      this.#point(plot.posToVal(pxOf(event), "x"));
    };
    over.onpointerup = (event) => {
      const [left, right] = [fromPx ?? pxOf(event), pxOf(event)].sort((a, b) => a - b);
      if (right - left >= LEAST_DRAG_PX) this.#zoom([plot.posToVal(left, "x"), plot.posToVal(right, "x")]);
    };
    over.onlostpointercapture = () => {
      fromPx = undefined;
      showBand(0, 0);
    };
    // A finger leaves at once, and its reading stays until it taps elsewhere.
    over.onpointerleave = ({ pointerType }) => pointerType === "mouse" && this.#point(undefined);
    over.ondblclick = () => this.#zoom(undefined);
  }

  #zoom(range: Range | undefined): void {
    this.#view.range = range;
    for (const plot of this.#view.plots) plot.draw();
  }

  #point(x: number | undefined): void {
    this.#view.cursorX = x;
    for (const plot of this.#view.plots) plot.#showCursor();
  }

  #showCursor(): void {
    const { cursorX } = this.#view;
    const pxOf = (x: number): number => this.#plot.valToPos(x, "x");
    const x =
      cursorX === undefined
        ? undefined
        : nearestX(
            this.#shown.filter(({ mark }) => mark !== "guide"),
            this.#xRange(),
            (one) => Math.abs(pxOf(one) - pxOf(cursorX)),
          );
    this.#cursor.hidden = x === undefined;
    this.#readout.hidden = x === undefined;
    if (x === undefined) return;
    this.#cursor.style.left = `${pxOf(x)}px`;
    this.#readout.dataset.side = pxOf(x) > this.#plot.over.clientWidth / 2 ? "left" : "right";
    this.#readout.textContent = readoutLines(this.#data, this.#shown, x).join("\n");
  }
}
