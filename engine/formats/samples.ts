// What a profiled process hands to its tool. The trees are V8's own, as in .cpuprofile and .heapprofile files.

import type { Collections } from "./diagnostic.ts";

/** Lines and columns count from 0, and are -1 in native code. */
export interface CallFrame {
  functionName: string;
  scriptId: string;
  url: string;
  lineNumber: number;
  columnNumber: number;
}

export interface TimeNode {
  id: number;
  callFrame: CallFrame;
  children?: number[];
  /** Samples by line, which here counts from 1. */
  positionTicks?: { line: number; ticks: number }[];
}

export interface TimeTree {
  /** The root comes first. */
  nodes: TimeNode[];
  /** Microseconds on the machine's monotonic clock. */
  startTime: number;
  endTime: number;
  samples: number[];
  timeDeltas: number[];
}

export interface HeapNode {
  id: number;
  callFrame: CallFrame;
  selfSize: number;
  children: HeapNode[];
}

export interface HeapTree {
  head: HeapNode;
  samples: { size: number; nodeId: number; ordinal: number }[];
}

/** One thread during one measured iteration. */
export interface Take {
  thread: string;
  fromUs: number;
  toUs: number;
  /** By the scheduler's account; null where the system does not say. */
  cpuMs: number | null;

  tree: TimeTree | HeapTree;
}

export interface Samples {
  operations: number;

  /** Used by threads that run no JavaScript. */
  nativeCpuMs: number | null;
  takes: Take[];
  /** Of a profile by allocation. */
  collections?: Collections;
}

/** In place of the address of a frame that belongs to the harness, followed by its file's name. */
export const HARNESS_URL = "weir:";
