#include <jcl/settings/Flags.h>

#include <jcl/settings/Settings.h>

#include <Poco/Util/OptionSet.h>
#include <fmt/format.h>

namespace jcl::settings {

void addOptions(Poco::Util::OptionSet& options, bool worker) {
    for (const Setting& setting : table()) {
        if (!(worker ? setting.worker : setting.client))
            continue;
        const std::string fallback = setting.fallback.empty() ? "" : fmt::format("; default {}", setting.fallback);
        const std::string help = fmt::format("{} ({}{})", setting.help, setting.variable(), fallback);
        options.addOption(Poco::Util::Option(std::string(setting.name), "", help)
                              .argument(std::string(setting.placeholder), !setting.isSwitch()));
    }
}

} // namespace jcl::settings
