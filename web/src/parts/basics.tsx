/** Small pieces that every page uses. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Unseen } from "../data";
import { metricNamed } from "../metrics";
import { adjust, change, linkHere, signInLink } from "../route";
import type { Maybe } from "../rows";
import { maySeeMore } from "../session";
import { exact, signed } from "../units";

interface LoadProps<T> {
  /** Loading starts again when this changes. */
  id: unknown[];
  from: () => Promise<T>;
  /** The heading if it fails, for a page whose own heading is among the children. */
  failedTitle?: string;
  children: (data: T) => ComponentChildren;
}

/** Shows that it is loading, then the children, or else what went wrong. */
export function Load<T>({ id, from, failedTitle, children }: LoadProps<T>) {
  const [attempt, setAttempt] = useState(0);
  const wanted = JSON.stringify([id, attempt]);
  const [got, setGot] = useState<{ of: string; data?: T; error?: Error }>();
  useEffect(() => {
    let current = true;
    from().then(
      (data) => current && setGot({ of: wanted, data }),
      (error: Error) => current && setGot({ of: wanted, error }),
    );
    return () => (current = false);
  }, [wanted]);

  if (got?.of !== wanted)
    return (
      <p class="state loading" role="status">
        Loading…
      </p>
    );
  if (got.error === undefined) return <>{children(got.data as T)}</>;
  return (
    <>
      {failedTitle && <Heading title={failedTitle} />}
      <div class="state error" role="alert">
        <p>This could not be loaded: {got.error.message}.</p>
        <button onClick={() => setAttempt(attempt + 1)}>Try again</button>{" "}
        {got.error instanceof Unseen && maySeeMore() && <a href={signInLink()}>Sign in</a>}
      </div>
    </>
  );
}

export const Empty = ({ children }: { children: ComponentChildren }) => (
  <p class="state">{children}</p>
);

export function Heading({ title, children }: { title: string; children?: ComponentChildren }) {
  useEffect(() => void (document.title = `${title} · buildtrend`), [title]);
  return (
    <header class="heading">
      <h1>{title}</h1>
      {children && <p>{children}</p>}
    </header>
  );
}

export function Card(props: {
  title?: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card">
      {(props.title || props.tools) && (
        <div class="tools">
          {props.title && <h2>{props.title}</h2>}
          {props.tools}
        </div>
      )}
      {props.children}
    </section>
  );
}

export const Badge = ({ children }: { children: string }) =>
  children ? <span class={`badge is-${children}`}>{children}</span> : null;

/** A `quiet` one is within noise, and has no colour. */
export function Delta(props: { value: Maybe<number>; metric: string; quiet?: boolean }) {
  const { value, metric, quiet } = props;
  const isWorse = (value ?? 0) > 0 === (metricNamed(metric)?.rise_is_bad ?? true);
  return (
    <span
      class={!value || quiet ? "" : isWorse ? "worse" : "better"}
      title={value ? exact(value, metric) : undefined}
    >
      {signed(value, metric)}
    </span>
  );
}

/** An `explanation`, whose names are Markdown's code spans. */
export function Sentence({ text }: { text: string }) {
  // Each span gives two pieces: its backticks, and what is between them.
  const pieces = text.split(/(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/);
  const name = (i: number) => (pieces[i - 1] === "`" ? pieces[i] : pieces[i]?.slice(1, -1));
  return <>{pieces.map((piece, i) => [piece, null, <code key={i}>{name(i)}</code>][i % 3])}</>;
}

/** Says why a view has no rows, in its own words if it has any. */
export const NoRows = ({ hint, children }: { hint?: string; children: string }) => (
  <Empty>
    {hint ? (
      <Sentence text={hint[0].toUpperCase() + hint.slice(1).replace(/\.?$/, ".")} />
    ) : (
      children
    )}
  </Empty>
);

/** Addresses come from the builds, so only those of the web are followed. */
export const WebLink = (props: {
  url?: Maybe<string>;
  otherwise?: string;
  children: ComponentChildren;
}) =>
  props.url && /^https?:\/\//i.test(props.url) ? (
    <a href={props.url} rel="noreferrer">
      {props.children}
    </a>
  ) : (
    <>{props.otherwise}</>
  );

/** Shows a long list a page at a time. The URL says how much of it is shown. */
export function Paged<Row>(props: {
  rows: Row[];
  size: number;
  query: URLSearchParams;
  children: (shown: Row[]) => ComponentChildren;
}) {
  const { rows, size } = props;
  const shown = Math.max(Number(props.query.get("shown")) || 0, size);
  return (
    <>
      {props.children(rows.slice(0, shown))}
      {rows.length > shown && (
        <p class="state">
          {shown.toLocaleString("en")} of {rows.length.toLocaleString("en")}{" "}
          <button onClick={() => adjust({ shown: shown * 2 })}>Show more</button>
        </p>
      )}
    </>
  );
}

interface ChoiceProps {
  label: string;
  param: string;
  value: string;
  /** Each value with its title. */
  options: [string, string][];
}

export function Tabs({
  label,
  param,
  value,
  options,
  to,
}: ChoiceProps & { to?: (value: string) => string }) {
  return (
    <nav class="tabs" aria-label={label}>
      {options.map(([option, title]) => (
        <a
          key={option}
          href={to ? to(option) : linkHere({ [param]: option })}
          aria-current={option === value ? "true" : undefined}
        >
          {title}
        </a>
      ))}
    </nav>
  );
}

/** Options whose titles are their values, after one that chooses none. */
export const optionsOf = (none: string, values: string[]): [string, string][] => [
  ["", none],
  ...values.map((value): [string, string] => [value, value]),
];

export function Select({ label, param, value, options }: ChoiceProps) {
  // The address may have a value that is no option. It must show, so that it can be changed.
  const all = options.some(([option]) => option === value) ? options : [...options, [value, value]];
  return (
    <label>
      {label}{" "}
      <select value={value} onChange={(event) => change({ [param]: event.currentTarget.value })}>
        {all.map(([option, title]) => (
          <option key={option} value={option}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}
