#pragma once

#include <functional>
#include <map>
#include <string>

namespace geodesica::cli {

/// Serves one page on the loopback address, prints where, and answers that page's JSON posts one at a time, until the
/// program is stopped. Requests that name another host or come from another page are refused. A port of 0 is any.
void serve(int port, const std::string& page,
           const std::map<std::string, std::function<std::string(const std::string&)>>& posts);

}  // namespace geodesica::cli
