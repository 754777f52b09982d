// The page loads Idiomorph as a classic script, which leaves this global.
declare const Idiomorph: {
  morph(
    old: Element,
    fresh: Element,
    config: {
      callbacks: {
        beforeNodeMorphed(old: Node, fresh: Node): boolean;
        beforeAttributeUpdated(name: string): boolean;
      };
    },
  ): void;
};
