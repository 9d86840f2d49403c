import { render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import "./app.css";
import { isStatic } from "./data";
import { Build } from "./pages/Build";
import { Changes } from "./pages/Changes";
import { Compare } from "./pages/Compare";
import { Job } from "./pages/Job";
import { Overview } from "./pages/Overview";
import { Step } from "./pages/Step";
import { Heading } from "./parts/basics";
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
          {isStatic ? <a href="../index.html">Plain charts</a> : <a href="signin">Sign in</a>}
        </nav>
      </header>
      <main ref={main} tabIndex={-1}>
        <Page query={query} />
      </main>
    </>
  );
}

render(<App />, document.body);
