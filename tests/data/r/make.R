# Writes the files beside it: Rscript make.R. Needs the package circular.
library(circular)
birds <- data.frame(
  site = factor(c("Côte", "Hill", NA, "Hill"), levels = c("Hill", "Côte")),
  heading = c(10.5, 200, 350, NA),
  ring = c(7L, NA, 9L, 12L),
  adult = c(TRUE, FALSE, NA, TRUE),
  day = as.Date(c("2021-05-25", "2021-01-02", NA, "1965-12-31")),
  seen = as.POSIXct(c("2021-07-01 17:15", "2021-01-01 06:00", NA, "2021-01-01 00:00"), tz = "Europe/Paris"),
  slept = structure(c(1800, 84600, NA, 43200), units = "secs", class = c("hms", "difftime")),
  from = c("NE", "S", NA, "W")
)
birds$onset <- circular(c(1.5, 23, 18, 20), units = "hours", template = "clock24")
birds$coded <- structure(c(10, 20, 88, 99), labels = c(lost = 88), na_values = 99, class = "haven_labelled")
birds$local <- as.POSIXlt(birds$seen)
saveRDS(birds, "birds.rds")
saveRDS(c(10.5, 200, 350), "vector.rds", ascii = TRUE, compress = FALSE)
small <- circular(c(1.5, 2.5, 6), units = "degrees")
direction <- circular(c(17, 20.5, 23), units = "hours")
turns <- circular(c(0.25, 0.5, 0.75))
grid <- matrix(c(1.5, 7, 3, 10.5, 200, 350), 3, dimnames = list(c("a", "b", "c"), c("mass", "bearing")))
sets <- list(left = c(100, 200), right = c(110, 210, 310))
tally <- table(c(0, 0, 90, 180, 180, 180, 270))
stamps <- .POSIXct(c(3600, 7200))
model <- lm(heading ~ ring, birds)
helper <- function(x) stop("never run")
save(helper, model, birds, small, direction, turns, grid, sets, tally, stamps, file = "workspace.RData", compress = "xz")
save(small, file = "old.rda", version = 2, compress = "bzip2")
saveRDS(helper, "function.rds")
