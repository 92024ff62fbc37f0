// Pages as a reader's browser shows them: headless Chromium from the PATH, with no network.
import { pathToFileURL } from "node:url";
import { chromium, type Page } from "playwright-core";
import { which } from "zx";

export interface Look {
  colorScheme?: "light" | "dark";
  /** 375 pixels wide, with a touch screen. */
  phone?: boolean;
}

/**
 * Opens a file, or the address of a server of the test's own, and hands the page to `look`.
 * Returns the problems seen: console errors, uncaught exceptions, dialogs, and requests to any other place.
 */
export async function openPage(
  location: string,
  look: (page: Page) => Promise<unknown> = async () => {},
  { colorScheme = "light", phone = false }: Look = {},
): Promise<string[]> {
  const url = /^(http|file):/.test(location) ? new URL(location) : pathToFileURL(location);
  const browser = await chromium.launch({ executablePath: await which("chromium") });
  const problems: string[] = [];
  try {
    const viewport = phone ? { width: 375, height: 700 } : { width: 1280, height: 900 };
    const page = await browser.newPage({ colorScheme, viewport, hasTouch: phone, deviceScaleFactor: phone ? 2 : 1 });
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("dialog", (dialog) => {
      problems.push(`dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    await page.route(
      (asked) => asked.protocol !== "file:" && asked.host !== url.host,
      (route) => {
        problems.push(`request: ${route.request().url()}`);
        return route.abort();
      },
    );
    await page.goto(url.href);
    await look(page);
    return problems;
  } finally {
    await browser.close();
  }
}
