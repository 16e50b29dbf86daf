-- Pokémon Emerald (USA). Each address is followed by its symbol in a matching decompilation.

local kit = require("lib.gen3.fields").kit

local addresses = {
  main = 0x030022C0, -- gMain
  palette_fade = 0x02037FD4, -- gPaletteFade
  tasks = 0x03005E00, -- gTasks
  avatar = 0x02037590, -- gPlayerAvatar
  field_text = 0x02021FC4, -- gStringVar4
  battle_text = 0x02022E2C, -- gDisplayedStringBattle
  menu = 0x0203CD90, -- sMenu
  shop_labels = 0x08589A10, -- sShopMenuActions_BuySellQuit
  multichoices = 0x0858B760, -- sMultichoiceLists
  party_menu = 0x0203CEC8, -- gPartyMenu
  member_menu = 0x0203CEC4, -- sPartyMenuInternal
  member_labels = 0x08615C08, -- sCursorOptions
  keyboard = 0x02039F94, -- sNamingScreen
  sprites = 0x02020630, -- gSprites
  keys = 0x0858BE40, -- sKeyboardChars
  battle_routine = 0x03005D04, -- gBattleMainFunc
  battle_type = 0x02022FEC, -- gBattleTypeFlags
  controllers = 0x03005D60, -- gBattlerControllerFuncs
  battle_script = 0x02024214, -- gBattlescriptCurrInstr
  battle_communication = 0x02024332, -- gBattleCommunication
  battle_scripting = 0x02024474, -- gBattleScripting
  action_cursors = 0x020244AC, -- gActionSelectionCursor
  move_cursors = 0x020244B0, -- gMoveSelectionCursor
  target_cursor = 0x03005D74, -- gMultiUsePlayerCursor
  battlers = 0x02024084, -- gBattleMons
  party = 0x020244EC, -- gPlayerParty
  save_block_1 = 0x03005D8C, -- gSaveBlock1Ptr
  save_block_2 = 0x03005D90, -- gSaveBlock2Ptr
  objects = 0x02037350, -- gObjectEvents
  map_groups = 0x08486578, -- gMapGroups
  species_names = 0x083185C8, -- gSpeciesNames
  move_names = 0x0831977C, -- gMoveNames
  items = 0x085839A0, -- gItems
  summary = 0x0203CF1C, -- sMonSummaryScreen
  controls_locked = 0x03000F2C, -- sScriptContext2Enabled
  script = 0x03000E40, -- sScriptContext1
  printers = 0x020201B0, -- gTextPrinters
  start_routine = 0x03005DF4, -- gMenuCallback
  save_routine = 0x0203761C, -- sSaveDialogCallback
  start_menu = 0x02037610, -- sCurrentStartMenuActions
  start_labels = 0x08510540, -- sStartMenuItems
  pocket = 0x0203CE5D, -- gBagPositionStruct + 5
  item_labels = 0x08613FB4, -- sItemMenuActions
  item_menu = 0x0203CE54, -- gBagMenu
  grid = 0x03005DC0, -- gBackupMapLayout
  places = 0x085A1480, -- gRegionMapEntries + 4
  shop = 0x02039F70, -- gShopDataPtr
  starters = 0x085B1DF8, -- sStarterMon
  text_box_corner = 0x0600FBC4, -- row 15, column 2 of the first background
}

local routines = {
  [0x080AAB2C] = "title", -- MainCB2
  [0x0802F6B0] = "speech", -- CB2_MainMenu
  [0x08085E5C] = "overworld", -- CB2_Overworld
  [0x08038420] = "battle", -- BattleMainCB2
  [0x080E4F58] = "naming", -- CB2_NamingScreen
  [0x0813E3A4] = "show", -- CB2_EvolutionSceneUpdate
  [0x081341E0] = "show", -- CB2_StarterChoose
  [0x081AAD5C] = "show", -- CB2_BagMenuRun
  [0x081B01B0] = "show", -- CB2_UpdatePartyMenu
  [0x080DFD64] = "show", -- CB2_BuyMenu
  [0x08134C9C] = "show", -- CB2_WallClock
  [0x081BFAB4] = "show", -- MainCB2
  [0x0813D9B0] = "show", -- CB2_BeginEvolutionScene
  [0x081B01E0] = "loading", -- CB2_InitPartyMenu
  [0x080DFD94] = "loading", -- CB2_InitBuyMenu
  [0x08086194] = "loading", -- CB2_ReturnToFieldWithOpenMenu
  [0x080861B0] = "loading", -- CB2_ReturnToFieldContinueScript
  [0x080E2E04] = "loading", -- CB2_LoadNamingScreen
  [0x081AAB9C] = "loading", -- CB2_BagMenuFromStartMenu
  [0x081B7F34] = "loading", -- CB2_PartyMenuFromStartMenu
  [0x08086230] = "loading", -- CB2_ContinueSavedGame
  [0x0802F6DC] = "loading", -- CB2_InitMainMenu
  [0x081B6254] = "loading", -- CB2_ReturnToBagMenu
  [0x081AAD8C] = "loading", -- CB2_Bag
  [0x081B617C] = "loading", -- CB2_ShowPartyMenuForItemUse
  [0x08031678] = "loading", -- CB2_NewGameBirchSpeech_ReturnFromNamingScreen
  [0x081BFAE4] = "loading", -- CB2_InitSummaryScreen
  [0x08133F0C] = "loading", -- CB2_ChooseStarter
  [0x080B1158] = "loading", -- CB2_GiveStarter
  [0x080B11A8] = "loading", -- CB2_StartFirstBattle
  [0x080B1204] = "loading", -- CB2_EndFirstBattle
  [0x081349F4] = "loading", -- CB2_StartWallClock
  [0x080A933C] = "loading", -- CB2_ReshowBattleScreenAfterMenu
  [0x080A92F8] = "loading", -- ReshowBattleScreenAfterMenu
  [0x08059D40] = "loading", -- CB2_SetUpReshowBattleScreenAfterMenu
  [0x0813DD7C] = "loading", -- CB2_EvolutionSceneLoadGraphics
  [0x08085EF8] = "loading", -- CB2_NewGame
  [0x08085F58] = "loading", -- CB2_WhiteOut
  [0x08085FCC] = "loading", -- CB2_LoadMap
  [0x08085FFC] = "loading", -- CB2_LoadMap2
  [0x08137200] = "loading", -- CB2_DoChangeMap
  [0x080860C8] = "loading", -- CB2_ReturnToField
  [0x080860F4] = "loading", -- CB2_ReturnToFieldLocal
  [0x080861CC] = "loading", -- CB2_ReturnToFieldContinueScriptPlayMapMusic
  [0x08085E50] = "loading", -- CB2_OverworldBasic
  [0x08036760] = "loading", -- CB2_InitBattle
  [0x08036FAC] = "loading", -- CB2_HandleStartBattle
  [0x080B0AF8] = "loading", -- CB2_EndWildBattle
  [0x080B1918] = "loading", -- CB2_EndTrainerBattle
  [0x081AD40C] = "loading", -- CB2_ReturnToBagMenuPocket
  [0x081AABB0] = "loading", -- CB2_BagMenuFromBattle
  [0x081B70B8] = "loading", -- CB2_ShowSummaryScreenToForgetMove
  [0x081B70F0] = "loading", -- CB2_ReturnToPartyMenuWhileLearningMove
  [0x080B0B6C] = "loading", -- CB2_EndScriptedWildBattle
  [0x080B1994] = "loading", -- CB2_EndRematchBattle
  [0x080FC190] = "loading", -- CB2_EndSafariBattle
  [0x08059D50] = "loading", -- CB2_SetUpReshowBattleScreenAfterMenu2
  [0x081B9140] = "loading", -- CB2_SetUpExitToBattleScreen
  [0x081B41C4] = "loading", -- CB2_SelectBagItemToGive
  [0x081B7F60] = "loading", -- CB2_ChooseMonToGiveItem
  [0x081B41F0] = "loading", -- CB2_GiveHoldItem
  [0x081B93C8] = "loading", -- CB2_FadeFromPartyMenu
  [0x081AABDC] = "loading", -- CB2_ChooseBerry
  [0x081AAC00] = "loading", -- CB2_GoToSellMenu
  [0x080DFC48] = "loading", -- CB2_ExitSellMenu

  [0x0803024C] = "title_menu", -- Task_HandleMainMenuInput
  [0x08030E38] = "gender", -- Task_NewGameBirchSpeech_ChooseGender
  [0x08134CE8] = "clock", -- Task_SetClock_HandleInput
  [0x0813425C] = "starter", -- Task_HandleStarterChooseInput
  [0x0809FA34] = "start", -- Task_ShowStartMenu
  [0x0809FAC4] = "start", -- HandleStartMenuInput
  [0x0809FE44] = "saving", -- SaveCallback
  [0x080E215C] = "script_yes_no", -- Task_HandleYesNoInput
  [0x08121FDC] = "yes_no", -- Task_CallYesOrNoCallback
  [0x081B43DC] = "yes_no", -- Task_HandleSwitchItemsYesNoInput
  [0x081B7028] = "yes_no", -- Task_HandleReplaceMoveYesNoInput
  [0x081B72C8] = "yes_no", -- Task_HandleStopLearningMoveYesNoInput
  [0x081B56D8] = "yes_no", -- Task_HandleFieldMoveExitAreaYesNoInput
  [0x081B82D4] = "yes_no", -- Task_HandleSwitchItemsFromBagYesNoInput
  [0x08031188] = "yes_no", -- Task_NewGameBirchSpeech_ProcessNameYesNoMenu
  [0x08134400] = "yes_no", -- Task_HandleConfirmStarterInput
  [0x08134E30] = "yes_no", -- Task_SetClock_HandleConfirmInput
  [0x080A0108] = "yes_no", -- SaveConfirmInputCallback
  [0x080A01EC] = "yes_no", -- SaveOverwriteInputCallback
  [0x080E2058] = "choice", -- Task_HandleMultichoiceInput
  [0x081ACC04] = "item", -- Task_HandleInBattleItemMenuInput
  [0x081ACC78] = "item_grid", -- Task_HandleOutOfBattleItemMenuInput
  [0x081C174C] = "forget", -- Task_HandleReplaceMoveInput
  [0x081B1370] = "party", -- Task_HandleChooseMonInput
  [0x081B3730] = "member", -- Task_HandleSelectionMenuInput
  [0x081B6AB4] = "pick_move", -- Task_HandleWhichMoveInput
  [0x081ABD28] = "bag", -- Task_BagMenu_HandleInput
  [0x080DFB88] = "clerk", -- Task_ShopMenu
  [0x080E0AC8] = "shop", -- Task_BuyMenu
  [0x080E0D88] = "quantity", -- Task_BuyHowManyDialogueHandleInput
  [0x0813E570] = "evolution", -- Task_EvolutionScene
  [0x08057824] = "target", -- HandleInputChooseTarget
  [0x08057588] = "battle", -- HandleInputChooseAction
  [0x08057BFC] = "moves", -- HandleInputChooseMove
  [0x0809AC98] = "prompt", -- WaitForAorBPress
  [0x080E100C] = "prompt", -- Task_ReturnToItemListAfterItemPurchase
  [0x081B75D4] = "prompt", -- Task_DisplayLevelUpStatsPg1
  [0x081B7634] = "prompt", -- Task_DisplayLevelUpStatsPg2
  [0x081B6F98] = "prompt", -- Task_LearnNextMoveOrClosePartyMenu
  [0x081B57B4] = "prompt", -- Task_CancelAfterAorBPress
  [0x08031040] = "prompt", -- Task_NewGameBirchSpeech_WaitPressBeforeNameChoice
  [0x080C0088] = "prompt", -- Task_HandleCaughtMonPageInput
  [0x0802FB50] = "prompt", -- Task_WaitForBatteryDryErrorWindow
  [0x081960E0] = "prompt", -- ExecuteMatchCall
  [0x081B7704] = "prompt", -- Task_TryLearnNewMoves
  [0x080FDFBC] = "prompt", -- Task_ShowTMHMContainedMessage
  [0x080FE408] = "prompt", -- Task_CloseStatIncreaseMessage
  [0x080E1078] = "prompt", -- Task_ReturnToItemListAfterDecorationPurchase
  [0x081B87E8] = "prompt", -- Task_ContinueChoosingHalfParty
  [0x0802FA5C] = "prompt", -- Task_WaitForSaveFileErrorWindow
  [0x081A16B4] = "prompt", -- Task_SwitchToFollowupFuncAfterButtonPress
  [0x081A16DC] = "prompt", -- Task_ExecuteFuncAfterButtonPress
  [0x08121F3C] = "after_text", -- Task_ContinueTaskAfterMessagePrints
  [0x081593D8] = "undecoded", -- HandleInputChooseAction
  [0x081B1708] = "undecoded", -- Task_HandleCancelChooseMonYesNoInput
  [0x081B227C] = "undecoded", -- Task_HandleCancelParticipationYesNoInput
  [0x081B4BA0] = "undecoded", -- Task_HandleSendMailToPCYesNoInput
  [0x081B4C94] = "undecoded", -- Task_HandleLoseMailMessageYesNoInput
  [0x081AC3C0] = "undecoded", -- Task_HandleSwappingItemsInput
  [0x081AD044] = "undecoded", -- Task_ChooseHowManyToToss
  [0x081AD150] = "undecoded", -- Task_ActuallyToss
  [0x081AD350] = "undecoded", -- sub_81AD350
  [0x081AD794] = "undecoded", -- Task_SellHowManyDialogueHandleInput
  [0x081AD9C0] = "undecoded", -- BagMenu_Sell_WaitForABPress
  [0x081ADA7C] = "undecoded", -- Task_ChooseHowManyToDeposit
  [0x081ADC0C] = "undecoded", -- BagMenu_Deposit_WaitForABPress
  [0x081B48DC] = "undecoded", -- Task_HandleTossHeldItemYesNoInput
  [0x081C0510] = "undecoded", -- Task_HandleInput
  [0x081C0F44] = "undecoded", -- Task_HandleInput_MoveSelect
  [0x081C12E4] = "undecoded", -- Task_HandleInput_MovePositionSwitch
  [0x081C1940] = "undecoded", -- Task_HandleInputCantForgetHMsMoves
  [0x08134F40] = "undecoded", -- Task_ViewClock_HandleInput
  [0x08058138] = "undecoded", -- HandleMoveSwitching
  [0x080E2308] = "undecoded", -- Task_HandleMultichoiceGridInput
  [0x0813A4EC] = "undecoded", -- ScrollableMultichoice_ProcessInput
  [0x0816AF98] = "undecoded", -- PlayerPCProcessMenuInput
  [0x0816B248] = "undecoded", -- ItemStorageMenuProcessInput
  [0x0816C30C] = "undecoded", -- ItemStorage_ProcessInput
  [0x0816B674] = "undecoded", -- Mailbox_ProcessInput
  [0x08126B80] = "undecoded", -- HandleDecorationActionsMenuInput
  [0x080C7268] = "undecoded", -- Task_PokemonStorageSystemPC
  [0x081A070C] = "undecoded", -- Task_ChooseAnswer
  [0x080599D4] = "undecoded", -- PlayerHandleUnknownYesNoInput
  [0x08071204] = "undecoded", -- Task_HandleDaycareLevelMenuInput
  [0x08127088] = "undecoded", -- HandleDecorationCategoriesMenuInput
  [0x0812764C] = "undecoded", -- HandleDecorationItemsMenuInput
  [0x08127A5C] = "undecoded", -- ReturnToDecorationItemsAfterInvalidSelection
  [0x08128E18] = "undecoded", -- Task_SelectLocation
  [0x08129020] = "undecoded", -- CantPlaceDecorationPrompt
  [0x08129D64] = "undecoded", -- ContinuePuttingAwayDecorationsPrompt
  [0x080FB5E8] = "undecoded", -- Task_HandlePorthole
  [0x081212FC] = "undecoded", -- Task_StoryListMenu
  [0x0816B82C] = "undecoded", -- Mailbox_MailOptionsProcessInput
  [0x0816B9D8] = "undecoded", -- Mailbox_MoveToBagYesNoPrompt
  [0x0816C4FC] = "undecoded", -- sub_816C4FC
  [0x0816C818] = "undecoded", -- ItemStorage_HandleQuantityRolling
  [0x0816CB04] = "undecoded", -- ItemStorage_HandleRemoveItem
  [0x0816CB74] = "undecoded", -- ItemStorage_WaitPressHandleResumeProcessInput
  [0x080E9E90] = "undecoded", -- HandleRegistryMenuInput
  [0x080E9FB0] = "undecoded", -- HandleRegistryMenuActionsInput
  [0x08133C48] = "undecoded", -- Task_HandleGetDecorationMenuInput
  [0x08022250] = "undecoded", -- Task_ShowBerryCrushRankings
  [0x08027ACC] = "undecoded", -- Task_ShowDodrioBerryPickingRecords
  [0x0802E3E4] = "undecoded", -- Task_ShowPokemonJumpRecords
  [0x080B2688] = "undecoded", -- Task_LinkupAwaitConnection
  [0x08012780] = "undecoded", -- Task_TryBecomeLinkLeader
  [0x080134E8] = "undecoded", -- Task_TryJoinLinkGroup
}

local code = {
  on_map = 0x08085E04, -- CB1_Overworld
  in_battle = 0x08039EF0, -- BattleMainCB1
  battle_opens = 0x08039EC8, -- nullsub_20
  foe_is_out = 0x0803B3CC, -- BattleIntroPrintPlayerSendsOut
  first_turn = 0x0803B628, -- TryDoEventsBeforeFirstTurn
  battle_closes = 0x0803DE40, -- FreeResetData_ReturnToOvOrDoEvolutions
  battle_closed = 0x0803DF70, -- ReturnFromBattleToOverworld
}

local layout = {
  money = 0x490, bag = 0x560, people = 0xC70, flags = 0x1270, key = 0xAC,
  pockets = {
    { name = "items", first = 0, size = 30 },
    { name = "balls", first = 60, size = 16 },
    { name = "machines", first = 76, size = 64 },
    { name = "berries", first = 140, size = 46 },
    { name = "key_items", first = 30, size = 30 },
  },
  pockets_in_bag = 5,
  first_badge_flag = 0x867,
  badges = { "STONE", "KNUCKLE", "DYNAMO", "HEAT", "BALANCE", "FEATHER", "MIND", "RAIN" },
  text_box_tile = 0xF194,
  title_menus = {
    [0] = { "NEW GAME", "OPTION" },
    { "CONTINUE", "NEW GAME", "OPTION" },
    { "CONTINUE", "NEW GAME", "MYSTERY GIFT", "OPTION" },
    { "CONTINUE", "NEW GAME", "MYSTERY GIFT", "MYSTERY EVENTS", "OPTION" },
  },

  group_sizes = {
    57, 5, 5, 6, 7, 8, 9, 7, 7, 14, 8, 17, 10, 23, 13, 15, 15,
    2, 2, 2, 3, 1, 1, 1, 108, 61, 89, 2, 1, 13, 1, 1, 3, 1,
  },
  first_place = 0, place_count = 213, place_stride = 8,
  primary_tiles = 512, attributes = 16, attribute_size = 2,
  tiles = { [0x03] = ",", [0x20] = "i", [0x24] = ",", [0x2A] = "~", [0x6C] = "~~", [0xD0] = "bbbbbbb" },
  warps = {
    [0x0E] = true, [0x0F] = true, [0x1B] = "up", [0x1C] = "down", [0x29] = true,
    [0x60] = true, [0x61] = true, [0x62] = "right", [0x63] = "left", [0x64] = "up", [0x65] = "down",
    [0x67] = true, [0x68] = true, [0x69] = true, [0x6A] = true, [0x6B] = true,
    [0x6C] = true, [0x6D] = "down", [0x6E] = true, [0x70] = true,
  },
  things = {
    [58] = { role = "nurse" },
    [83] = { role = "clerk" },
    [59] = { kind = "item" },
    [60] = { kind = "plant" }, [61] = { kind = "plant" }, [62] = { kind = "plant" },
    [82] = { kind = "tree", needs = "cut" },
    [86] = { kind = "rock", needs = "rock_smash" },
    [87] = { kind = "boulder", needs = "strength" },
  },
}

local SLATEPORT = 1
local WALLY_CATCHES = 2 -- with a lent Pokémon, which the game puts into the player's party

---@type table<string, gen3.Menu>
local menus = {}

-- Left and right turn the hands.
function menus.clock()
  return { kind = "clock", entries = { "CONFIRM" }, cursor = 1 }
end

function menus.starter(m, task)
  local entries = {}
  for i, species in ipairs(m.starters:list()) do
    entries[i] = m.species[species].name
  end
  return { kind = "choice", entries = entries, columns = 3, cursor = task.data[0] + 1 }
end

return require("lib.gen3.profile")({
  id = "emerald",
  name = "Pokémon Emerald",
  rom = {
    name = "USA",
    title = "POKEMON EMER",
    sha256 = "a9dec84dfe7f62ab2220bafaef7479da0929d066ece16a6885f6226db19085af",
    addresses = addresses,
    -- Without m4aSoundMain the title's music never starts, and the title ends at once. Without
    -- SampleFreqSet the mixer has no samples to make; it also undoes m4aSoundVSyncOff, which goes with it.
    turbo = { idle_loop = 0x080008C6, skip = { 0x082E05D4, 0x082E0764 } },
  },
  layout = layout,
  routines = routines,
  code = code,
  fields = {
    starters = kit.at("starters", kit.u16(nil, 3)),
    petalburg_story = kit.hidden(kit.resting("save_block_1", kit.to_ram(nil, kit.u16(0x144A)))),
    item_menu = kit.resting("item_menu", kit.to_ram(nil, kit.item_menu(0x820))),
    most_pieces = kit.resting("shop", kit.to_ram(nil, kit.u8(0x200A))),
    summary_moves = kit.resting("summary", kit.to_ram(nil, kit.u16(0x84, 4))),
    forget_cursor = kit.resting("summary", kit.to_ram(nil, kit.u8(0x40C6))),
  },
  menus = menus,
  -- The news can halve the prices of one stall there, and no proof gets far enough to find the news.
  holds_sales = function(m)
    return m.progress.map_group == 0 and m.progress.map_number == SLATEPORT
  end,
  borrowed = function(m)
    return m.petalburg_story == WALLY_CATCHES
  end,
})
