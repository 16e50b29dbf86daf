// The player's belongings, which move about behind a pointer, and the battery save.
#include "game.h"

enum { MOVE_FRAMES = 4, SAVE_MAGIC = 0x4C };

typedef struct {
    u8 magic, flags, key[2];
    Player player;
    Vault vault;
    u8 checksum;
} Save;

static Save save;
static Vault in_transit;

u16 money(void) {
    const u8 *bytes = game.vault.at->money;
    u8 low = bytes[0] ^ game.vault_key[0], high = bytes[1] ^ game.vault_key[1];
    return low | (u16)high << 8;
}

void set_money(u16 amount) {
    game.vault.at->money[0] = (u8)amount ^ game.vault_key[0];
    game.vault.at->money[1] = (u8)(amount >> 8) ^ game.vault_key[1];
}

void vault_create(void) {
    game.vault.at = (Vault *)game.vault_arena;
    set_money(300);
}

void vault_move(void) {
    u16 amount = money();
    u8 key_change = random_byte() | 1;
    copy_bytes(&in_transit, game.vault.at, sizeof(Vault));
    fill_bytes(game.vault_arena, random_byte() | 0x80, sizeof game.vault_arena);
    game.vault_key[0] ^= key_change;
    game.vault_key[1] = random_byte();
    for (game.vault_moving = MOVE_FRAMES; game.vault_moving; game.vault_moving--)
        next_frame();
    for (u8 i = 0; i < BAG_MAX; i++)
        in_transit.bag[i].quantity ^= key_change;
    game.vault.at = (Vault *)(game.vault_arena + (random_byte() & 63));
    copy_bytes(game.vault.at, &in_transit, sizeof(Vault));
    set_money(amount);
}

// Returns bag_count for an item that is not there.
static u8 bag_find(u8 item) {
    u8 index = 0;
    while (index < game.vault.at->bag_count && game.vault.at->bag[index].item != item)
        index++;
    return index;
}

u8 bag_quantity(u8 item) {
    u8 index = bag_find(item);
    if (index == game.vault.at->bag_count)
        return 0;
    return game.vault.at->bag[index].quantity ^ game.vault_key[0];
}

void bag_set(u8 item, u8 quantity) {
    Vault *vault = game.vault.at;
    u8 index = bag_find(item);
    BagSlot *slot = &vault->bag[index];
    if (index == vault->bag_count)
        vault->bag_count++;
    slot->item = item;
    slot->quantity = quantity ^ game.vault_key[0];
    if (!quantity) {
        vault->bag_count--;
        copy_bytes(slot, slot + 1, (vault->bag_count - index) * sizeof(BagSlot));
    }
}

void creature_create(Creature *creature, u8 species, u8 level) {
    creature->species = species;
    creature->level = level;
    creature->max_hp = species_infos[species].base_hp + level * 2;
    creature->hp = creature->max_hp;
    copy_bytes(creature->moves, species_infos[species].moves, MOVES_MAX);
}

void party_add(u8 species, u8 level) {
    Vault *vault = game.vault.at;
    creature_create(&vault->party[vault->party_count], species, level);
    vault->party_count++;
}

void party_heal(void) {
    Creature *member = game.vault.at->party;
    for (u8 left = game.vault.at->party_count; left; left--, member++)
        member->hp = member->max_hp;
}

static u8 save_checksum(void) {
    const u8 *bytes = (const u8 *)&save;
    u8 sum = 0x5A;
    for (u8 left = sizeof save - 1; left; left--)
        sum += *bytes++;
    return sum;
}

void save_game(void) {
    save.magic = SAVE_MAGIC;
    save.flags = game.flags;
    copy_bytes(save.key, game.vault_key, sizeof save.key);
    copy_bytes(&save.player, &game.player, sizeof(Player));
    copy_bytes(&save.vault, game.vault.at, sizeof(Vault));
    save.checksum = save_checksum();
    platform_save((const u8 *)&save, sizeof save);
}

u8 save_exists(void) {
    platform_load((u8 *)&save, sizeof save);
    return save.magic == SAVE_MAGIC && save.checksum == save_checksum();
}

// Takes the save that save_exists() found.
void load_game(void) {
    game.flags = save.flags;
    copy_bytes(game.vault_key, save.key, sizeof save.key);
    copy_bytes(&game.player, &save.player, sizeof(Player));
    copy_bytes(game.vault.at, &save.vault, sizeof(Vault));
}
