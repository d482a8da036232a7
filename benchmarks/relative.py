"""How `heldout` and `relative` move with the size of the samples drawn from corpora A and B."""

import click

import embsim


@click.command(help=__doc__)
@click.argument("a")
@click.argument("b")
def main(a: str, b: str) -> None:
    print("| Tokens a side | shared | cca | heldout | relative |\n|--:|--:|--:|--:|--:|")
    for tokens in 500_000, 1_000_000, 4_000_000:
        [pair] = embsim.compare(a, b, preset="paper", relative=True, sample_tokens=tokens).pairs
        print(
            f"| {tokens:,} | {pair.shared:,} | {pair.cca:.3f} | {pair.heldout:.3f} | {pair.relative:.3f} |", flush=True
        )


if __name__ == "__main__":
    main()
