# An installed library is used where it is new enough; otherwise the pinned release is fetched.
include(FetchContent)

if(GPUBENCH_PROGRAM)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_WERROR OFF)
  set(FMT_INSTALL OFF)
  FetchContent_Declare(benchmark SYSTEM GIT_REPOSITORY https://github.com/google/benchmark.git
                       GIT_TAG 192ef10025eb2c4cdd392bc502f0c852196baa48  # 1.9.5
                       FIND_PACKAGE_ARGS 1.7.1)
  FetchContent_Declare(fmt SYSTEM GIT_REPOSITORY https://github.com/fmtlib/fmt.git
                       GIT_TAG 407c905e45ad75fc29bf0f9bb7c5c2fd3475976f  # 12.1.0
                       FIND_PACKAGE_ARGS 9)
  FetchContent_Declare(CLI11 SYSTEM GIT_REPOSITORY https://github.com/CLIUtils/CLI11.git
                       GIT_TAG 37bb6edc5317e99af72ef48405e65d9ca5218861  # 2.6.2
                       FIND_PACKAGE_ARGS 2.1)
  FetchContent_MakeAvailable(benchmark fmt CLI11)
endif()

if(GPUBENCH_TESTS)
  set(BUILD_GMOCK OFF)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(GTest SYSTEM GIT_REPOSITORY https://github.com/google/googletest.git
                       GIT_TAG 52eb8108c5bdec04579160ae17225d66034bd723  # 1.17.0
                       FIND_PACKAGE_ARGS 1.12 CONFIG)
  FetchContent_MakeAvailable(GTest)
endif()
