// The known service as a module that makes a request for each row. `-p` gives its truth.
import { knownService, type Truth } from "./service.ts";

let serve: () => Promise<number>;

export default {
  start(truth: Truth): void {
    serve = knownService(truth);
  },
  async request(): Promise<void> {
    const status = await serve();
    if (status >= 400) throw new Error(`refused with ${status}`);
  },
};
