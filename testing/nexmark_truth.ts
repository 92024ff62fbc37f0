// The four Nexmark queries over a whole array of events, with no windows kept and no order assumed.
import { type NexmarkEvent as Event, nexmarkEvent } from "../benchmarks/parts/nexmark_events.ts";

const QUERIES: Record<string, (of: (kind: string) => Event[]) => object[]> = {
  q1: (of) =>
    of("bid").map(({ auction, person, price, time }) => ({ auction, bidder: person, price: price * 0.908, time })),
  q2: (of) => of("bid").flatMap(({ auction, price }) => (auction % 123 === 0 ? [{ auction, price }] : [])),
  q5(of) {
    const bids: Event[] = of("bid");
    const rows: object[] = [];
    for (let start = -8000; start <= bids[bids.length - 1].time; start += 2000) {
      const counts = new Map<number, number>();
      for (const { auction, time } of bids)
        if (time >= start && time < start + 10_000) counts.set(auction, (counts.get(auction) ?? 0) + 1);
      const most = Math.max(...counts.values());
      for (const [auction, count] of counts)
        if (count === most) rows.push({ auction, window_start: start, window_end: start + 10_000, bids: count });
    }
    return rows;
  },
  q8(of) {
    const auctions = of("auction");
    const windowOf = ({ time }: Event): number => time - (time % 10_000);
    const sellers = of("person").filter((one) =>
      auctions.some((auction) => auction.person === one.person && windowOf(auction) === windowOf(one)),
    );
    return sellers.map((one) => ({ person: one.person, window_start: windowOf(one) }));
  },
};

/** As sorted lines of JSON. */
export function nexmarkTruth(query: string, count: number, eventsPerSecond: number): string[] {
  const events = Array.from({ length: count }, (_, id) => nexmarkEvent(id, eventsPerSecond));
  return QUERIES[query]((kind) => events.filter((event) => event.kind === kind))
    .map((row) => JSON.stringify(row))
    .sort();
}
