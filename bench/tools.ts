import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { toYaml } from '../test/support/sandbox.js';

export interface Target {
  namespace: string;
  context: string;
  /** A chart, whose templates are plain manifests that the other tools read too. */
  chart: string;
  /** The Deployments that have pods to wait for. */
  rollouts: string[];
}

/** The commands that make one deploy, in their order. */
export type Tool = (target: Target) => string[][];

export function toolsWith(davit: string): Record<'davit' | 'kubectl' | 'helm', Tool> {
  return {
    davit: ({ namespace, context, chart }) => [
      [process.execPath, davit, 'deploy', namespace, context, '-f', join(chart, 'templates')],
    ],
    kubectl: ({ namespace, context, chart, rollouts }) => {
      const kubectl = ['kubectl', '--context', context, '--namespace', namespace];
      const apply = [...kubectl, 'apply', '--prune', '--selector', 'set=bench', '-f', join(chart, 'templates')];
      return [apply, ...rollouts.map((name) => [...kubectl, 'rollout', 'status', `deployment/${name}`])];
    },
    helm: ({ namespace, context, chart }) => [
      [
        'helm',
        '--kube-context',
        context,
        '--namespace',
        namespace,
        'upgrade',
        '--install',
        '--wait',
        '--timeout',
        '15m',
        'bench',
        chart,
      ],
    ],
  };
}

export async function writeChart(chart: string, objects): Promise<void> {
  const labelled = objects.map((object) => ({ ...object, metadata: { ...object.metadata, labels: { set: 'bench' } } }));
  await mkdir(join(chart, 'templates'), { recursive: true });
  await writeFile(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: bench\nversion: 1.0.0\n');
  await writeFile(join(chart, 'templates/all.yaml'), toYaml(labelled));
}
