// SQLite notices only damage to its own structures. So a table `checksum` holds the sum of the digests of all
// other rows, the schema's included. NULL there turns the check off, for a database that was edited on
// purpose.
#pragma once

#include "ga/store/database.h"

namespace brood {

/// Call it once all the other tables exist.
void add_checksum(Database& database);

/// Throws BadInput if the structures are damaged or the rows have changed.
void verify_checksum(Database& database);

/// From now on, each change through this connection updates the sum in the same transaction. INSERT OR
/// REPLACE does not.
void maintain_checksum(Database& database);

}  // namespace brood
