# What `snakemake --cores all` runs. As shipped, that is the example, through every method.
# Paths are relative to the folder in which the command is typed. docs/settings.md lists every key.

# images: my-images      # a file, a folder or a sample sheet
# labels: my-labels      # a label file for each image, with the image's stem
# truth: my-truth        # to score against
# mask: my-masks         # nonzero where pixels count
# method: [guided]       # guided or cfs-sc with labels; hierarchy or mdscct without
# pool: true             # teach one model on the images that have labels, and apply it to all
# model: results/guided/model.zarr
out: results

# settings:
#   regions: 5
