import { useEffect, useRef, useState } from "react";
import type { RunStatus } from "../api";
import { duration, number, own } from "../text";
import { Empty } from "../ui";

const hues = [180, 255, 60, 310, 25, 140, 285, 95];
const margin = { left: 60, right: 36, top: 16, bottom: 28 };
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** ticks gives round numbers from 0 to at least max. */
function ticks(max: number): number[] {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(max, 4) / 4));
  const step = ([1, 2, 5].find((factor) => factor * magnitude * 4 >= max) ?? 10) * magnitude;
  return Array.from({ length: Math.max(1, Math.ceil(max / step)) + 1 }, (_, i) => i * step);
}

/** Chart draws the rows that the selected steps, or else the first few, had handled over time. */
export function Chart({ status, selected }: { status: RunStatus; selected: string[] }) {
  const { points } = status;
  const frame = useRef<HTMLDivElement>(null);
  const [{ width, height }, setSize] = useState({ width: 0, height: 0 });
  useEffect(() => {
    const observer = new ResizeObserver(
      ([entry]) => entry && setSize({ width: entry.contentRect.width, height: entry.contentRect.height }),
    );
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const last = points.at(-1);
  const all = [...new Set(status.steps.map(({ step }) => step))];
  const steps = (selected.length > 1 ? all.filter((step) => selected.includes(step)) : all).slice(0, hues.length);
  const levels = ticks(Math.max(0, ...steps.map((step) => own(last?.rows, step) ?? 0)));
  const end = last?.elapsed_ns ?? 1;
  const x = (elapsed: number) => margin.left + (elapsed / end) * (width - margin.left - margin.right);
  const y = (rows: number) => height - margin.bottom - (rows / (levels.at(-1) ?? 1)) * (height - margin.top - margin.bottom);
  // Steps in a chain often have the same counts, so a line is dashed to let those beneath it show.
  const dashes = (i: number) => {
    const beneath = steps.slice(0, i).filter((other) => own(last?.rows, other) === own(last?.rows, steps[i] ?? "")).length;
    return beneath > 0 ? `${Math.max(4, 30 - 10 * beneath)} ${Math.min(26, 10 * beneath)}` : undefined;
  };
  const colour = (i: number) => `oklch(0.66 0.14 ${hues[i]})`;
  return (
    <div className="chart">
      <div ref={frame}>
        {!last ? (
          <Empty>There is nothing to draw yet.</Empty>
        ) : (
          width > 0 && (
            <svg width={width} height={height} role="img" aria-label="Rows over time">
              {levels.map((rows) => (
                <g key={rows}>
                  <line x1={x(0)} x2={x(end)} y1={y(rows)} y2={y(rows)} />
                  <text x={x(0) - 10} y={y(rows) + 4} textAnchor="end">
                    {compact.format(rows)}
                  </text>
                </g>
              ))}
              {[0, 0.25, 0.5, 0.75, 1].map((share) => (
                <text key={share} x={x(share * end)} y={height - 9} textAnchor="middle">
                  {duration(share * end)}
                </text>
              ))}
              {steps.map((step, i) => (
                <polyline
                  key={step}
                  stroke={colour(i)}
                  strokeDasharray={dashes(i)}
                  points={[`${x(0)},${y(0)}`, ...points.map((p) => `${x(p.elapsed_ns)},${y(own(p.rows, step) ?? 0)}`)].join(" ")}
                />
              ))}
            </svg>
          )
        )}
      </div>
      <ul>
        {steps.map((step, i) => (
          <li key={step}>
            <i style={{ background: colour(i) }} />
            <span>{step}</span>
            {number(own(last?.rows, step) ?? 0)}
          </li>
        ))}
        {steps.length < all.length && <li className="muted">Select steps to choose which are drawn.</li>}
      </ul>
    </div>
  );
}
