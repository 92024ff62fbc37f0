// `weir-bench` for plain Node, by import or by require. A fork has it loaded already, built with no loader's wrappers.
const api = globalThis[Symbol.for("weir-bench.fork")] ?? require("tsx/cjs/api").require("../engine/mod.ts", __filename);

exports.benchmark = api.benchmark;
exports.streamBenchmark = api.streamBenchmark;
exports.targetBenchmark = api.targetBenchmark;
