// Times github.com/darosior/miningsimulation on one thread: its nine miners, for 40 years.
// It needs C++20 and that repository on the include path.
#include <algorithm>
#include <cmath>
#include <ctime>

#define main peer_main
#include "main.cpp"
#undef main

int main()
{
    long blocks{0};
    const auto started{std::clock()};
    for (int run{0}; run < 40; ++run) {
        for (const auto& miner : RunSimulation(SIM_DURATION, SetupMiners())) blocks += miner.blocks_found;
    }
    const double seconds{static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC};
    std::cout << "{\"blocks\": " << blocks << ", \"seconds\": " << seconds << "}\n";
}
