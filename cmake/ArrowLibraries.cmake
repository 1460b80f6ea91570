# Defines the target tammar_arrow: Arrow's core, compute, Acero, Substrait, Flight, S3 and Parquet
# libraries. They come from the pyarrow wheel, or from an installation of their own with
# TAMMAR_SYSTEM_ARROW.

set(TAMMAR_ARROW_MAJOR 27)
add_library(tammar_arrow INTERFACE)

if(TAMMAR_SYSTEM_ARROW)
  find_package(Arrow ${TAMMAR_ARROW_MAJOR} REQUIRED)
  find_package(ArrowCompute REQUIRED)
  find_package(ArrowAcero REQUIRED)
  find_package(ArrowSubstrait REQUIRED)
  find_package(ArrowFlight REQUIRED)
  find_package(ArrowS3 REQUIRED)
  find_package(Parquet REQUIRED)
  target_link_libraries(tammar_arrow INTERFACE
    Arrow::arrow_shared ArrowCompute::arrow_compute_shared ArrowFlight::arrow_flight_shared
    ArrowAcero::arrow_acero_shared ArrowSubstrait::arrow_substrait_shared ArrowS3::arrow_s3_shared
    Parquet::parquet_shared)
  return()
endif()

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import pyarrow; print(pyarrow.__path__[0], end='')"
  OUTPUT_VARIABLE PYARROW_DIR
  COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(tammar_arrow SYSTEM INTERFACE "${PYARROW_DIR}/include")
foreach(name arrow arrow_compute arrow_acero arrow_substrait arrow_flight arrow_s3 parquet)
  find_library(TAMMAR_LIB_${name} REQUIRED NO_CACHE NO_DEFAULT_PATH PATHS "${PYARROW_DIR}"
    NAMES lib${name}.so.${TAMMAR_ARROW_MAJOR}00 lib${name}.${TAMMAR_ARROW_MAJOR}00.dylib)
  target_link_libraries(tammar_arrow INTERFACE "${TAMMAR_LIB_${name}}")
endforeach()
