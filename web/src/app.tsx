import { render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import "./app.css";
import { isStatic, loadSession, prepare } from "./data";
import { Build } from "./pages/Build";
import { Changes } from "./pages/Changes";
import { Compare } from "./pages/Compare";
import { Job } from "./pages/Job";
import { Overview } from "./pages/Overview";
import { Step } from "./pages/Step";
import { Heading, Load } from "./parts/basics";
import { link, useRoute } from "./route";

const PAGES = new Map(
  Object.entries({
    "": Overview,
    job: Job,
    build: Build,
    step: Step,
    compare: Compare,
    changes: Changes,
  }),
);
const Missing = () => <Heading title="There is no such page" />;

function Session() {
  const [signedIn, setSignedIn] = useState(false);
  useEffect(() => {
    // If the server does not answer, the page itself says so.
    loadSession().then(
      (session) => setSignedIn(session.signed_in),
      () => {},
    );
  }, []);
  return <a href="signin">{signedIn ? "Sign out" : "Sign in"}</a>;
}

function App() {
  const { page, query } = useRoute();
  const main = useRef<HTMLElement>(null);
  const Page = PAGES.get(page) ?? Missing;

  // A new page begins at its top, also for the keyboard.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  return (
    <>
      <header class="top">
        <nav aria-label="Main">
          <a class="brand" href={link("")}>
            buildtrend
          </a>
          <a href={link("")}>Overview</a>
          <a href={link("changes")}>Changes</a>
          {isStatic ? <a href="../index.html">Plain charts</a> : <Session />}
        </nav>
      </header>
      <main ref={main} tabIndex={-1}>
        <Load id={[]} from={prepare} failedTitle="buildtrend">
          {() => <Page query={query} />}
        </Load>
      </main>
    </>
  );
}

render(<App />, document.body);
