/** Starts the system's browsers, which $BUILDTREND_CHROMIUM and $BUILDTREND_FIREFOX may name. */
import process from "node:process";

export async function launch(name = "chromium") {
  const { chromium, firefox } = await import("playwright-core");
  const { BUILDTREND_CHROMIUM, BUILDTREND_FIREFOX } = process.env;
  if (name === "chromium")
    return chromium.launch({
      executablePath: BUILDTREND_CHROMIUM ?? "/usr/bin/chromium-headless-shell",
    });
  // This channel drives a stock Firefox, over WebDriver BiDi.
  const executablePath = BUILDTREND_FIREFOX ?? "/usr/bin/firefox-esr";
  return firefox.launch({ channel: "moz-firefox", executablePath });
}
