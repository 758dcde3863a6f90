# Rebuild the bundled miniACC tables from Bioconductor's MultiAssayExperiment
# (Debian: r-bioc-multiassayexperiment). From the project's root:
#   Rscript scripts/datasets/miniacc.R

suppressPackageStartupMessages(library(MultiAssayExperiment))
data(miniACC)
folder <- file.path("monet_mudata", "datasets", "data", "miniacc")

save_table <- function(table, name) {
    write.csv(table, gzfile(file.path(folder, paste0(name, ".csv.gz")), compression = 9), na = "")
}

experiments <- c(
    rna = "RNASeq2GeneNorm", cnv = "gistict", protein = "RPPAArray",
    mutations = "Mutations", mirna = "miRNASeqGene"
)
links <- as.data.frame(sampleMap(miniACC))
for (omic in names(experiments)) {
    values <- t(assay(miniACC[[experiments[[omic]]]]))
    own <- links[links$assay == experiments[[omic]], ]
    rownames(values) <- own$primary[match(rownames(values), own$colname)]
    stopifnot(!anyNA(rownames(values)), !anyDuplicated(rownames(values)))
    save_table(values, omic)
}

patients <- as.data.frame(colData(miniACC))
save_table(with(patients, data.frame(
    os_time = ifelse(vital_status == 1, days_to_death, days_to_last_followup),
    os_event = vital_status,
    subtype = COC,
    age = years_to_birth,
    gender = gender,
    stage = toupper(sub("stage ", "", pathologic_stage)),
    t_stage = toupper(pathology_T_stage),
    n_stage = toupper(pathology_N_stage),
    residual_tumor = toupper(residual_tumor),
    radiation_therapy = radiation_therapy,
    histology = Histology,
    c1a_c1b = C1A.C1B,
    rna_cluster = mRNA_K4,
    methylation_cluster = MethyLevel,
    mirna_cluster = miRNA.cluster,
    cnv_cluster = SCNA.cluster,
    purity = purity,
    ploidy = ploidy,
    genome_doublings = genome_doublings,
    differentiation_score = ADS,
    row.names = rownames(patients)
)), "clinical")
