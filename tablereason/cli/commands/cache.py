"""`tablereason cache`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from tablereason.errors import SetupError

if TYPE_CHECKING:
    import diskcache

command = typer.Typer(help="Show or clear the replies and readings kept on disk.")


@command.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        info()


@command.command()
def info() -> None:
    """Show where the cache is, and the size of each of its stores."""
    from tablereason.cache import cache_root

    typer.echo(cache_root())
    for name, store in _stores():
        size = f"{store.volume() / 2**20:,.1f} of at most {store.size_limit / 2**20:,.0f} MiB"
        typer.echo(f"{name}: {len(store):,} entries, {size}")


@command.command()
def clear(
    name: Annotated[str | None, typer.Argument(help="One store, such as replies.")] = None,
) -> None:
    """Empty the cache, or one of its stores."""
    stores = dict(_stores())
    if name and name not in stores:
        raise SetupError(f"The cache has no store {name!r}. It has: {', '.join(stores) or 'none'}.")
    for chosen in [name] if name else stores:
        typer.echo(f"{chosen}: {stores[chosen].clear(retry=True):,} entries removed")
        stores[chosen].check(fix=True)  # gives the space back, and leaves no text in free pages


def _stores() -> Iterator[tuple[str, "diskcache.Cache"]]:
    from diskcache.core import DBNAME

    from tablereason.cache import cache_root, open_cache

    for database in sorted(cache_root().glob(f"*/{DBNAME}")):
        yield database.parent.name, open_cache(database.parent.name)
