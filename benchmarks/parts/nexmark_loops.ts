// Each Nexmark query as a plain loop over the events in order. It is the limit for the engine, and its truth.
import { nexmarkEvent as eventAt } from "./nexmark_events.ts";

export type Emit = (row: Record<string, number>) => void;

export const LOOPS: Record<string, (events: number, emit: Emit) => void> = {
  q1(events, emit) {
    for (let id = 0; id < events; id++) {
      const { kind, auction, person, price, time } = eventAt(id);
      if (kind === "bid") emit({ auction, bidder: person, price: price * 0.908, time });
    }
  },

  q2(events, emit) {
    for (let id = 0; id < events; id++) {
      const { kind, auction, price } = eventAt(id);
      if (kind === "bid" && auction % 123 === 0) emit({ auction, price });
    }
  },

  q5(events, emit) {
    const panes = [new Map<number, number>()];
    let endMs = 2000;
    const close = (): void => {
      const totals = new Map<number, number>();
      for (const pane of panes)
        for (const [auction, bids] of pane) totals.set(auction, (totals.get(auction) ?? 0) + bids);
      const most = Math.max(...totals.values());
      for (const [auction, bids] of totals)
        if (bids === most) emit({ auction, window_start: endMs - 10_000, window_end: endMs, bids });
      panes.unshift(new Map());
      panes.splice(5);
      endMs += 2000;
    };
    for (let id = 0; id < events; id++) {
      const { kind, auction, time } = eventAt(id);
      if (time >= endMs) close();
      if (kind === "bid") panes[0].set(auction, (panes[0].get(auction) ?? 0) + 1);
    }
    for (let left = 5; left > 0; left--) close();
  },

  /** It does the job's work: it counts each seller's auctions, keeps each new person's rows, and joins them by window. */
  q8(events, emit) {
    let people = new Map<number, { person: number; time: number }[]>();
    let sellers = new Map<number, number>();
    let startMs = 0;
    const close = (): void => {
      for (const seller of sellers.keys())
        for (const { person } of people.get(seller) ?? []) emit({ person, window_start: startMs });
      people = new Map();
      sellers = new Map();
      startMs += 10_000;
    };
    for (let id = 0; id < events; id++) {
      const { kind, person, time } = eventAt(id);
      if (time >= startMs + 10_000) close();
      if (kind === "auction") sellers.set(person, (sellers.get(person) ?? 0) + 1);
      if (kind !== "person") continue;
      const known = people.get(person);
      if (known === undefined) people.set(person, [{ person, time }]);
      else known.push({ person, time });
    }
    close();
  },
};
