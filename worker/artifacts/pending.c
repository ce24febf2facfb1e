/* Lets the programs link while built-ins are being written. A real definition replaces each of these. */
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"

__attribute__((weak)) const BatchArtifact command_batchlet = {0};
__attribute__((weak)) const BatchProperty command_batchlet_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact command_processor = {0};
__attribute__((weak)) const BatchProperty command_processor_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact command_reader = {0};
__attribute__((weak)) const BatchProperty command_reader_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact command_writer = {0};
__attribute__((weak)) const BatchProperty command_writer_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact download_processor = {0};
__attribute__((weak)) const BatchProperty download_processor_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact fixed_reader = {0};
__attribute__((weak)) const BatchProperty fixed_reader_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact fixed_writer = {0};
__attribute__((weak)) const BatchProperty fixed_writer_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact line_reader = {0};
__attribute__((weak)) const BatchProperty line_reader_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact line_writer = {0};
__attribute__((weak)) const BatchProperty line_writer_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact list_reader = {0};
__attribute__((weak)) const BatchProperty list_reader_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact log_listener = {0};
__attribute__((weak)) const BatchProperty log_listener_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact log_writer = {0};
__attribute__((weak)) const BatchProperty log_writer_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact mkdir_batchlet = {0};
__attribute__((weak)) const BatchProperty mkdir_batchlet_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact move_batchlet = {0};
__attribute__((weak)) const BatchProperty move_batchlet_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact remove_batchlet = {0};
__attribute__((weak)) const BatchProperty remove_batchlet_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact sql_batchlet = {0};
__attribute__((weak)) const BatchProperty sql_batchlet_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact unzip_batchlet = {0};
__attribute__((weak)) const BatchProperty unzip_batchlet_properties[] = {{0}};
__attribute__((weak)) const BatchArtifact zip_batchlet = {0};
__attribute__((weak)) const BatchProperty zip_batchlet_properties[] = {{0}};
