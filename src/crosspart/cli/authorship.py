import click
@click.command()
def attribute(): pass
@click.command()
def evaluate(): pass
