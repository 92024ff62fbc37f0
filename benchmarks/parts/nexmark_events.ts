// The events of the `nexmark` source with its default seed, written out by hand: its truth, and what its peers read.
import { mix } from "../../engine/base/hash.ts";
import { payloadPool } from "../../engine/load/feeds/generated_rows.ts";

export interface NexmarkEvent {
  kind: string;
  person: number;
  auction: number;
  price: number;
  time: number;
  extra: string;
}

const [PERSONS, AUCTIONS, BIDS] = [170, 460, 60].map((characters) => payloadPool(1, characters));
const SALT = mix(1);

export function nexmarkEvent(id: number, eventsPerSecond = 10_000): NexmarkEvent {
  const epoch = Math.floor(id / 50);
  const offset = id % 50;
  const bits = mix(id ^ SALT) >>> 1;
  const newest = epoch * 3 + Math.min(offset, 3) - 1;
  const bidOn = newest - (bits & 1 ? newest % 100 : (bits >>> 1) % Math.min(100, newest + 1));
  return {
    kind: offset === 0 ? "person" : offset <= 3 ? "auction" : "bid",
    person: 1000 + epoch - (offset === 0 ? 0 : (bits >>> 8) % Math.min(1000, epoch + 1)),
    auction: offset === 0 ? 0 : 1000 + (offset <= 3 ? newest : bidOn),
    price: offset === 0 ? 0 : 100 + ((bits >>> 11) % 100_000),
    time: Math.floor((id * 1000) / eventsPerSecond),
    extra: (offset === 0 ? PERSONS : offset <= 3 ? AUCTIONS : BIDS)[id & 255],
  };
}
