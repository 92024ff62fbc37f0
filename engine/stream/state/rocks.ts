// RocksDB, as far as the disk store needs it. The package is optional and has no types.
import { statfsSync } from "node:fs";
import { createRequire } from "node:module";
import { temporaryFileError } from "../../base/file_errors.ts";
import type { OperatorMetrics } from "../operator.ts";

const LEAST_ROOM_BYTES = 2 ** 20;

interface Batch {
  flush(): Promise<void>;
  destroy(): void;
}

export interface Rocks {
  ready(): Promise<void>;
  read(): Batch & { get(key: Buffer): Promise<Buffer | null> };
  write(): Batch & {
    tryPut(key: Buffer, value: Buffer): void;
    tryDelete(key: Buffer): void;
    tryDeleteRange(from: Buffer, to: Buffer): void;
  };
  iterator(
    range: { gte?: Buffer; lt?: Buffer },
    options: { capacity: number },
  ): AsyncIterable<{ key: Buffer; value: Buffer }>;
  getProperty(name: string): Promise<string | null>;
  close(): Promise<void>;
}

/** RocksDB's errors have no code, so the disk is asked whether it is full. */
export function failToWrite(folder: string, thrown: unknown): never {
  const { bavail, bsize } = statfsSync(folder);
  throw temporaryFileError(bavail * bsize < LEAST_ROOM_BYTES ? { code: "ENOSPC" } : thrown);
}

export async function openRocks(folder: string): Promise<Rocks> {
  const require = createRequire(import.meta.url);
  try {
    require.resolve("rocksdb-native");
  } catch {
    throw new Error(
      '"state: disk" needs the package rocksdb-native. Install it beside Weir: npm install rocksdb-native',
    );
  }
  const RocksDb = require("rocksdb-native");
  const rocks: Rocks = new RocksDb(folder, { enableStatistics: true });
  await rocks.ready().catch((thrown) => failToWrite(folder, thrown));
  return rocks;
}

export async function rocksMetrics(rocks: Rocks): Promise<OperatorMetrics> {
  const names = [
    "options-statistics",
    "estimate-pending-compaction-bytes",
    "total-sst-files-size",
    "cur-size-all-mem-tables",
  ];
  const [statistics, pending, files, tables] = await Promise.all(
    names.map((name) => rocks.getProperty(`rocksdb.${name}`)),
  );
  const count = (...tickers: string[]): number =>
    tickers.reduce(
      (sum, ticker) =>
        sum + Number(RegExp(`^rocksdb.block.cache.${ticker} COUNT : (\\d+)`, "m").exec(statistics ?? "")?.[1]),
      0,
    );
  return {
    state_bytes: Number(files) + Number(tables),
    storage: {
      block_lookups: count("data.hit", "data.miss"),
      block_misses: count("data.miss"),
      meta_lookups: count("index.hit", "index.miss", "filter.hit", "filter.miss"),
      meta_misses: count("index.miss", "filter.miss"),
      pending_compaction_bytes: Number(pending),
    },
  };
}
