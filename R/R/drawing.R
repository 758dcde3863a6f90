# A figure of the core: on the current graphics device, in a file or as a table.

.draw <- function(name, frame, reads = "none") {
    call <- .prepare(frame, reads)
    given <- call$given
    if (!is.null(given[["file"]])) given$file <- path.expand(given[["file"]])
    isTable <- isTRUE(given[["asTable"]])
    onDevice <- !isTable && is.null(given[["file"]])
    answer <- .ask("draw",
        name = name, parts = call$parts, arguments = .asArguments(given),
        device = if (onDevice) .device()
    )
    if (onDevice) .paint(answer)
    if (isTable) answer else invisible(NULL)
}

.device <- function() {
    # Vector devices count 72 pixels an inch, which would blur a heatmap.
    density <- grDevices::dev.size("px") / grDevices::dev.size("in")
    list(
        room = graphics::par("fin") * max(density, 300),
        # These two embed no font, and lack most characters.
        outlines = names(grDevices::dev.cur()) %in% c("pdf", "postscript")
    )
}

.paint <- function(picture) {
    earlier <- graphics::par(mar = rep(0, 4), xpd = FALSE)
    on.exit(graphics::par(earlier))
    size <- picture$size
    graphics::plot.new()
    graphics::plot.window(
        c(0, size[1]), c(0, size[2]), asp = 1, xaxs = "i", yaxs = "i"
    )
    zoom <- 72 * min(graphics::par("pin") / size)
    items <- picture$items
    owner <- rep(seq_len(nrow(items)), items$n)
    x <- split(picture$x, owner)
    y <- split(picture$y, owner)
    for (i in seq_along(x)) {
        item <- lapply(items, `[[`, i)
        graphics::clip(item$left, item$right, item$bottom, item$top)
        .paintItem(item, x[[i]], y[[i]], zoom, picture$images)
    }
}

# Sizes are in points, of which R's unit of line width is three quarters.
.paintItem <- function(item, x, y, zoom, images) {
    switch(item$kind,
        area = graphics::polypath(x, y, col = item$color, border = NA),
        line = graphics::lines(x, y,
            col = item$color, lwd = item$size * zoom / 0.75, lend = item$cap,
            lty = if (item$dashed == 1) "dashed" else "solid"
        ),
        text = graphics::text(x, y, item$text,
            col = item$color, adj = c(item$anchor, 0), srt = item$angle,
            font = 1 + item$bold,
            cex = item$size * zoom / graphics::par("ps") / graphics::par("cex")
        ),
        image = graphics::rasterImage(
            .asRaster(images[[item$image]]), x[1], y[1], x[2], y[2],
            interpolate = FALSE
        )
    )
}

.asRaster <- function(image) {
    size <- c(image$height, image$width)
    pixels <- readBin(image$rgba, "integer", prod(size), endian = "little")
    structure(pixels, dim = size, class = "nativeRaster", channels = 4L)
}
