import click
@click.command()
def themes(): pass
