// Bodies with a slowdown of known size, for `calibrate`. A slowed body does its own work again now and then.
import { benchmark } from "./registry.ts";

const ORDER = JSON.stringify({
  id: 7,
  customer: "c-1042",
  items: Array.from({ length: 6 }, (_, at) => ({ sku: `s-${at}`, price: at + 0.5 })),
});

export function arithmetic(seed: number): number {
  let value = seed | 1;
  for (let step = 0; step < 1000; step++) value = Math.imul(value ^ (value >>> 15), 0x2c1b3c6d);
  return value;
}

export function json(): number {
  return JSON.stringify(JSON.parse(ORDER)).length;
}

export async function promises(): Promise<number> {
  let sum = 0;
  for (let step = 0; step < 40; step++) sum += await step;
  return sum;
}

/** How often this call does the work: `percent` more on average, with the extra saved up for `burst` at a time. */
export function repeater(percent: number, burst: number): () => number {
  const period = percent === 0 ? 2 ** 30 : Math.round((burst * 1e6) / percent);
  // Not from zero, so that a fork which is shorter than the period meets its fair share of bursts.
  let credit = percent === 0 ? 0 : Math.floor(Math.random() * period);
  const earned = percent === 0 ? 0 : 1e4;
  return () => {
    credit += earned;
    const bursts = (credit / period) | 0;
    credit -= bursts * period;
    return 1 + bursts * burst;
  };
}

export const BODIES = {
  arithmetic: (repeats: () => number) => {
    let value = 1;
    return (): number => {
      for (let left = repeats(); left > 0; left--) value = arithmetic(value);
      return value;
    };
  },
  json: (repeats: () => number) => (): number => {
    let length = 0;
    for (let left = repeats(); left > 0; left--) length = json();
    return length;
  },
  async: (repeats: () => number) => async (): Promise<number> => {
    let sum = 0;
    for (let left = repeats(); left > 0; left--) sum = await promises();
    return sum;
  },
};

const CHECKS = {
  arithmetic: (value: number) => value !== 0,
  json: (length: number) => length === ORDER.length,
  async: (sum: number) => sum === 780,
};

for (const name of ["arithmetic", "json", "async"] as const) {
  benchmark(name, {
    mode: "avgt",
    params: { percent: [0], burst: [1] },
    setup: ({ percent, burst }) => BODIES[name](repeater(percent, burst)) as () => number | Promise<number>,
    run: (body) => body(),
    check: CHECKS[name],
  });
}
