// The known service as a module that sends rows and reports each by its id. `-p` gives its truth.
import { knownService, type Truth } from "./service.ts";

interface Report {
  done(id: number): void;
  failed(id: number, cause: string): void;
}

let handle: (id: number) => Promise<void>;

export default {
  start(truth: Truth, report: Report): void {
    const serve = knownService(truth);
    handle = async (id) => {
      const status = await serve();
      if (status >= 400) report.failed(id, `refused with ${status}`);
      else report.done(id);
    };
  },
  send(_: unknown[], ids: number[]): void {
    for (const id of ids) void handle(id);
  },
};
