import type { Dice } from '../random.js';
import { coherent } from './manifests.js';
import { type Flaw, isTaskPart, keyOfPart, type Part } from './story.js';

const WORKLOAD_FLAWS: Flaw[] = ['crash', 'missing-image', 'never-ready', 'no-such-command'];
const TASK_FLAWS: Flaw[] = ['exit-1', 'exit-1', 'missing-image', 'crash-loop', 'no-such-command'];

/** Draws release number `n`. Each object of the release before it tends to stay, changed or not. */
export function drawRelease(dice: Dice, n: number, before: Part[] | undefined): Part[] {
  const { chance, pick } = dice;
  const parts: Part[] = [];
  const offer = (kind: string, name: string, likelihood: number, draw = (): Partial<Part> => ({})) => {
    const earlier = before?.find((part) => part.kind === kind && part.name === name);
    if (!chance(earlier ? Math.max(likelihood, 0.65) : likelihood)) return;
    parts.push(earlier && chance(0.4) ? { ...earlier } : { kind, name, version: n, ...draw() });
  };
  const marker = () => (chance(0.15) ? { keep: true } : {});

  offer('ConfigMap', 'settings', 0.6, marker);
  offer('ConfigMap', 'extra', 0.25, marker);
  offer('Secret', 'database', 0.4, marker);
  offer('PersistentVolumeClaim', 'data', 0.15);
  if (chance(0.4)) parts.push({ kind: 'ConfigMap', name: `config-${n}` });
  const usable = [...new Set([...parts, ...(before ?? [])].map(keyOfPart))].filter((key) =>
    /^(ConfigMap|Secret|Pers)/.test(key),
  );
  const uses = () => usable.filter((key) => key !== 'ConfigMap/extra' && chance(0.7));
  const workload = () => ({
    uses: uses(),
    replicas: pick([1, 1, 2]),
    ...(chance(0.6) && { probe: true }),
    ...(chance(0.2) && { termMs: 4000 }),
    ...(before && chance(0.06) && { paused: true }),
  });

  offer('Deployment', 'web', 0.9, workload);
  offer('Deployment', 'worker', 0.12, workload);
  offer('Service', 'web', 0.2);
  offer('CronJob', 'report', 0.25, () => ({ uses: uses(), ...marker() }));
  offer('HorizontalPodAutoscaler', 'web', 0.15);
  const web = parts.find((part) => keyOfPart(part) === 'Deployment/web');
  if (web)
    web.replicas = parts.some(({ kind }) => kind === 'HorizontalPodAutoscaler') ? undefined : (web.replicas ?? 1);

  for (const [stem, likelihood] of [
    ['migrate', 0.6],
    ['check', 0.15],
  ] as const) {
    const earlier = before?.find((part) => part.name.startsWith(stem));
    if (!chance(earlier ? 0.85 : likelihood)) continue;
    const form = earlier && chance(0.8) ? earlier : drawTask(dice, stem, n);
    const isSame = form === earlier && chance(0.5);
    parts.push(isSame ? { ...form } : { ...form, flaw: undefined, version: n, uses: uses(), runMs: drawRunMs(dice) });
  }

  for (const part of parts) if (chance(0.8)) part.flaw = undefined;
  const spoilable = parts.filter((part) => part.kind === 'Deployment' || isTaskPart(part));
  if (spoilable.length > 0 && !parts.some(({ flaw }) => flaw) && chance(0.3)) {
    const part = pick(spoilable);
    part.flaw = pick(isTaskPart(part) ? TASK_FLAWS : WORKLOAD_FLAWS);
  }
  const release = coherent(parts);
  return release.length > 0 ? release : [{ kind: 'ConfigMap', name: 'settings', version: n }];
}

function drawTask({ chance, pick }: Dice, stem: string, n: number): Part {
  const kind = pick(['Pod', 'Job']);
  const name = pick([stem, stem, `${stem}-`, `${stem}-`, `${stem}-${n}`]);
  const shape = pick([{}, {}, { sidecar: true }, kind === 'Job' ? { completions: 2 } : {}]);
  return {
    kind,
    name,
    ...shape,
    ...(stem === 'check' && { postdeploy: true }),
    ...(!name.endsWith('-') && chance(0.35) && { onChange: true }),
    ...(chance(0.3) && { exitsCleanly: true }),
    ...(chance(0.3) && { termMs: 4000 }),
  };
}

const drawRunMs = ({ pick }: Dice) => pick([200, 1000, 4000, 4000, 12_000, 40_000]);
