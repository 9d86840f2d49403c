import { render } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import "./app.css";
import { isStatic, prepare, writes } from "./data";
import { Build } from "./pages/Build";
import { CdashBuilds, CdashTests } from "./pages/CdashLists";
import { Changes } from "./pages/Changes";
import { Compare } from "./pages/Compare";
import { Job } from "./pages/Job";
import { Open } from "./pages/Open";
import { Overview } from "./pages/Overview";
import { Pipelines } from "./pages/Pipelines";
import { Step } from "./pages/Step";
import { Tests } from "./pages/Tests";
import { Ignored } from "./parts/Applied";
import { Heading, Load } from "./parts/basics";
import { returnToPlace } from "./place";
import { link, signInLink, useRoute } from "./route";
import { loadSession, maySeeMore, session, signOut } from "./session";

const PAGES = new Map(
  Object.entries({
    "": Overview,
    job: Job,
    build: Build,
    step: Step,
    compare: Compare,
    changes: Changes,
    pipelines: Pipelines,
    tests: Tests,
    open: Open,
    "cdash-builds": CdashBuilds,
    "cdash-tests": CdashTests,
  }),
);
const Missing = () => <Heading title="There is no such page" />;

function Session() {
  const [, setLoaded] = useState(false);
  useEffect(() => void loadSession().then(() => setLoaded(true)), []);
  if (session?.signed_in)
    return (
      <button class="aside" onClick={signOut}>
        Sign out
      </button>
    );
  return maySeeMore() ? (
    <a class="aside" href={signInLink()}>
      Sign in
    </a>
  ) : null;
}

function App() {
  const { page, query } = useRoute();
  const main = useRef<HTMLElement>(null);
  const Page = PAGES.get(page) ?? Missing;

  const [written, setWritten] = useState(0);
  useEffect(() => writes.addEventListener("write", () => setWritten((count) => count + 1)), []);

  // A new page begins at its top, also for the keyboard.
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  useLayoutEffect(returnToPlace, [query]);
  return (
    <>
      <header class="top">
        <nav aria-label="Main">
          <a class="brand" href={link("")}>
            buildtrend
          </a>
          <a href={link("")}>Overview</a>
          <a href={link("changes")}>Changes</a>
          <a href={link("pipelines")}>Pipelines</a>
          {!isStatic && <a href={link("tests", { project: query.get("project") })}>Tests</a>}
          {isStatic ? (
            <a class="aside" href="../index.html">
              Plain charts
            </a>
          ) : (
            <Session />
          )}
        </nav>
      </header>
      <main ref={main} tabIndex={-1}>
        <Ignored query={query} />
        <Load id={[]} from={prepare} failedTitle="buildtrend">
          {() => <Page key={written} query={query} />}
        </Load>
      </main>
    </>
  );
}

render(<App />, document.body);
