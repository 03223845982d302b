"""From a user's files and arrays to a network's inputs. Nothing here knows about the engine.

The steps, in the order in which a file goes through them:

1. `formats` finds what kind of file it is, and `text`, `arrays`, `containers` or `images` reads it.
2. The result is a `table`: cells that have no meaning yet. `header` says whether its first row holds names.
3. `roles` settles what each column of the training file is for, and a `schema` records that.
   `matching` holds every later file against the schema.
4. `labels` reads the labels, and `ids` pairs them with the samples.
5. `scaling` brings the numbers to a range in which a network learns, and `units` refuses a file in other units.

`reader` takes one file through steps 1 to 4. `problem` takes a whole job through all five.
"""
