export const RELEASES = [
  {
    title: 'The first release: its settings, then a migration, then the web servers.',
    flags: '--current-sha v1',
    exitCode: 0,
  },
  {
    title: 'A second release. What only the first one needed is pruned, once the new pods are ready.',
    flags: '--current-sha v2 --bindings currency=USD',
    exitCode: 0,
  },
  {
    title:
      'A release that passes its probe, but has a wrong price. A canary catches it, and the running pods never see it.',
    flags: '--current-sha v3 --bindings currency=USD,price=0 --canary 25%,50%',
    exitCode: 1,
  },
  {
    title: 'A broken release, with a typo in a setting. davit says why it failed, and prunes nothing.',
    flags: '--current-sha v4 --bindings currency=UDS --failure-grace 5s',
    exitCode: 1,
  },
] as const;

export function deployArguments(namespace: string, context: string, flags: string): string[] {
  return ['deploy', namespace, context, '-f', 'templates', ...flags.split(' ')];
}
