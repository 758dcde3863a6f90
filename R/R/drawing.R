# A figure of the core, on the current graphics device or in a file.

.draw <- function(name, frame, reads = "none") {
    call <- .prepare(frame, reads)
    given <- call$given
    file <- given[["file"]]
    picture <- .ask("draw",
        name = name, parts = call$parts,
        arguments = .asArguments(given[!names(given) %in% .fileOptions]),
        room = if (is.null(file)) .roomInPixels(),
        file = if (!is.null(file)) path.expand(file),
        overwrite = isTRUE(given[["overwrite"]])
    )
    if (is.null(file)) .paint(picture)
    invisible(NULL)
}

.fileOptions <- c("file", "overwrite")

# Vector devices count 72 pixels an inch, which would blur in print.
.roomInPixels <- function() {
    density <- grDevices::dev.size("px") / grDevices::dev.size("in")
    graphics::par("fin") * max(density, 200)
}

.paint <- function(picture) {
    size <- c(picture$height, picture$width)
    pixels <- readBin(picture$rgba, "integer", prod(size), endian = "little")
    image <- structure(pixels,
        dim = size, class = "nativeRaster", channels = 4L
    )
    earlier <- graphics::par(mar = rep(0, 4))
    on.exit(graphics::par(earlier))
    graphics::plot.new()
    graphics::plot.window(
        c(0, size[2]), c(0, size[1]), asp = 1, xaxs = "i", yaxs = "i"
    )
    graphics::rasterImage(image, 0, 0, size[2], size[1], interpolate = TRUE)
}
