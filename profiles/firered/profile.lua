-- Pokémon FireRed (USA) 1.0. Each address is followed by its symbol in pret's matching decompilation.

local kit = require("lib.gen3.fields").kit
local text = require("lib.gen3.text")

local addresses = {
  main = 0x030030F0, -- gMain
  palette_fade = 0x02037AB8, -- gPaletteFade
  tasks = 0x03005090, -- gTasks
  avatar = 0x02037078, -- gPlayerAvatar
  field_text = 0x02021D18, -- gStringVar4
  battle_text = 0x0202298C, -- gDisplayedStringBattle
  menu = 0x0203ADE4, -- sMenu
  shop_labels = 0x083DF09C, -- sShopMenuActions_BuySellQuit
  multichoices = 0x083E04B0, -- sMultichoiceLists
  party_menu = 0x0203B0A0, -- gPartyMenu
  member_menu = 0x0203B09C, -- sPartyMenuInternal
  member_labels = 0x0845A618, -- sCursorOptions
  keyboard = 0x0203998C, -- sNamingScreen
  sprites = 0x0202063C, -- gSprites
  keys = 0x083E22D0, -- sKeyboardChars
  battle_routine = 0x03004F84, -- gBattleMainFunc
  battle_type = 0x02022B4C, -- gBattleTypeFlags
  controllers = 0x03004FE0, -- gBattlerControllerFuncs
  battle_script = 0x02023D74, -- gBattlescriptCurrInstr
  battle_communication = 0x02023E82, -- gBattleCommunication
  battle_scripting = 0x02023FC4, -- gBattleScripting
  action_cursors = 0x02023FF8, -- gActionSelectionCursor
  move_cursors = 0x02023FFC, -- gMoveSelectionCursor
  target_cursor = 0x03004FF4, -- gMultiUsePlayerCursor
  battlers = 0x02023BE4, -- gBattleMons
  party = 0x02024284, -- gPlayerParty
  save_block_1 = 0x03005008, -- gSaveBlock1Ptr
  save_block_2 = 0x0300500C, -- gSaveBlock2Ptr
  objects = 0x02036E38, -- gObjectEvents
  map_groups = 0x083526A8, -- gMapGroups
  species_names = 0x08245EE0, -- gSpeciesNames
  move_names = 0x08247094, -- gMoveNames
  items = 0x083DB028, -- gItems
  summary = 0x0203B140, -- sMonSummaryScreen
  controls_locked = 0x03000F9C, -- sLockFieldControls
  script = 0x03000EB0, -- sGlobalScriptContext
  printers = 0x02020034, -- sTextPrinters
  start_routine = 0x020370F0, -- sStartMenuCallback
  save_routine = 0x03000FA4, -- sSaveDialogCB
  start_menu = 0x020370F6, -- sStartMenuOrder
  start_labels = 0x083A7344, -- sStartMenuActionTable
  pocket = 0x0203AD02, -- gBagMenuState + 6
  item_labels = 0x08452EB8, -- sItemMenuContextActions
  item_menu = 0x0203AD24, -- sContextMenuItemsPtr
  grid = 0x03005040, -- VMap
  places = 0x083F1CAC, -- sMapNames
  forget_cursor = 0x0203B16D, -- sMoveSelectionCursorPos
  shop = 0x02039934, -- sShopData
  item_scene = 0x0203B098, -- sPSAWork
  help_open = 0x0203F177, -- sInHelpSystem
  journal = 0x0203ADFA, -- gQuestLogState
  names = 0x08463124, -- sRivalNameChoices
  text_box_corner = 0x0600FBC4, -- row 15, column 2 of the first background
}

local routines = {
  [0x08078B9C] = "title", -- CB2_TitleScreenRun
  [0x0812EB10] = "speech", -- CB2_NewGameScene
  [0x080565B4] = "overworld", -- CB2_Overworld
  [0x08011100] = "battle", -- BattleMainCB2
  [0x0809FB70] = "naming", -- CB2_NamingScreen
  [0x080CE710] = "show", -- CB2_EvolutionSceneUpdate
  [0x0811C6FC] = "item_scene", -- CB2_PSA
  [0x0800C2D4] = "show", -- CB2_MainMenu
  [0x08107EE0] = "show", -- CB2_BagMenuRun
  [0x0811EBA0] = "show", -- CB2_UpdatePartyMenu
  [0x0809ADE4] = "show", -- CB2_BuyMenu
  [0x08137EE8] = "show", -- CB2_RunPokemonSummaryScreen
  [0x08131864] = "show", -- CB2_Idle
  [0x0813CE00] = "show", -- CB2_BerryPouchIdle
  [0x080CDD18] = "show", -- CB2_BeginEvolutionScene
  [0x0811EBD0] = "loading", -- CB2_InitPartyMenu
  [0x0809AE14] = "loading", -- CB2_InitBuyMenu
  [0x080568A8] = "loading", -- CB2_ReturnToFieldWithOpenMenu
  [0x080568C4] = "loading", -- CB2_ReturnToFieldContinueScript
  [0x0809D9E0] = "loading", -- CB2_LoadNamingScreen
  [0x08107EB8] = "loading", -- CB2_BagMenuFromStartMenu
  [0x08126EB0] = "loading", -- CB2_PartyMenuFromStartMenu
  [0x08056938] = "loading", -- CB2_ContinueSavedGame
  [0x0800C300] = "loading", -- CB2_InitMainMenu
  [0x08124D90] = "loading", -- CB2_ReturnToBagMenu
  [0x08107F10] = "loading", -- CB2_OpenBagMenu
  [0x08124C8C] = "loading", -- CB2_ShowPartyMenuForItemUse
  [0x08124E48] = "loading", -- CB2_UseItem
  [0x08107ECC] = "loading", -- CB2_BagMenuFromBattle
  [0x08125E4C] = "loading", -- CB2_ShowSummaryScreenToForgetMove
  [0x08124DE0] = "loading", -- CB2_DoUseItemAnim
  [0x08130C64] = "loading", -- CB2_ReturnFromNamingScreen
  [0x08135C34] = "loading", -- CB2_SetUpPSS
  [0x08057430] = "loading", -- CB2_EnterFieldFromQuestLog
  [0x080572D8] = "loading", -- CB2_LoadMapForQLPlayback
  [0x080572A8] = "loading", -- CB2_SetUpOverworldForQLPlayback
  [0x0805726C] = "loading", -- CB2_SetUpOverworldForQLPlaybackWithWarpExit
  [0x080777E8] = "loading", -- CB2_ReshowBattleScreenAfterMenu
  [0x08077764] = "loading", -- ReshowBattleScreenAfterMenu
  [0x08108CF0] = "loading", -- CB2_SetUpReshowBattleScreenAfterMenu
  [0x080CE0E8] = "loading", -- CB2_EvolutionSceneLoadGraphics
  [0x08056644] = "loading", -- CB2_NewGame
  [0x080566A4] = "loading", -- CB2_WhiteOut
  [0x0805671C] = "loading", -- CB2_LoadMap
  [0x0805674C] = "loading", -- CB2_LoadMap2
  [0x080C9BFC] = "loading", -- CB2_DoChangeMap
  [0x080567DC] = "loading", -- CB2_ReturnToField
  [0x08056808] = "loading", -- CB2_ReturnToFieldLocal
  [0x080568E0] = "loading", -- CB2_ReturnToFieldContinueScriptPlayMapMusic
  [0x080565A8] = "loading", -- CB2_OverworldBasic
  [0x0800FD9C] = "loading", -- CB2_InitBattle
  [0x08010508] = "loading", -- CB2_HandleStartBattle
  [0x0807FB40] = "loading", -- CB2_EndWildBattle
  [0x080804AC] = "loading", -- CB2_EndTrainerBattle
  [0x080A17D4] = "loading", -- InitTMCaseFromBag
  [0x08131894] = "loading", -- CB2_SetUpTMCaseUI_Blocking
  [0x08124DA0] = "loading", -- CB2_ReturnToTMCaseMenu
  [0x080A186C] = "loading", -- InitBerryPouchFromBag
  [0x080A18D8] = "loading", -- InitBerryPouchFromBattle
  [0x0813CE30] = "loading", -- CB2_InitBerryPouch
  [0x08124DB0] = "loading", -- CB2_ReturnToBerryPouchMenu
  [0x08124EFC] = "loading", -- CB2_UseTMHMAfterForgettingMove
  [0x08125E84] = "loading", -- CB2_ReturnToPartyMenuWhileLearningMove
  [0x0807FBA0] = "loading", -- CB2_EndScriptedWildBattle
  [0x08080558] = "loading", -- CB2_EndRematchBattle
  [0x080A0F4C] = "loading", -- CB2_EndSafariBattle
  [0x08030ADC] = "loading", -- SetCB2ToReshowScreenAfterMenu
  [0x08128184] = "loading", -- CB2_SetUpExitToBattleScreen
  [0x08123730] = "loading", -- CB2_SelectBagItemToGive
  [0x08126EDC] = "loading", -- CB2_ChooseMonToGiveItem
  [0x08123744] = "loading", -- CB2_GiveHoldItem
  [0x081283E4] = "loading", -- CB2_FadeFromPartyMenu

  [0x0800CA54] = "title_menu", -- Task_HandleMenuInput
  [0x0812FFA4] = "gender", -- Task_OakSpeech_HandleGenderInput
  [0x08130324] = "names", -- Task_OakSpeech_HandleRivalNameInput
  [0x0806F1F0] = "start", -- Task_StartMenuHandleInput
  [0x0806F280] = "start", -- StartCB_HandleInput
  [0x0806F5C8] = "saving", -- StartCB_Save2
  [0x0809CE54] = "script_yes_no", -- Task_YesNoMenu_HandleInput
  [0x080BF560] = "yes_no", -- Task_CallYesOrNoCallback
  [0x08123930] = "yes_no", -- Task_HandleSwitchItemsYesNoInput
  [0x08125DBC] = "yes_no", -- Task_HandleReplaceMoveYesNoInput
  [0x08126170] = "yes_no", -- Task_HandleStopLearningMoveYesNoInput
  [0x08124828] = "yes_no", -- Task_HandleFieldMoveExitAreaYesNoInput
  [0x08127268] = "yes_no", -- Task_HandleSwitchItemsFromBagYesNoInput
  [0x08130554] = "yes_no", -- Task_OakSpeech_HandleConfirmNameInput
  [0x0806F7F8] = "yes_no", -- SaveDialogCB_AskSaveHandleInput
  [0x0806F8DC] = "yes_no", -- SaveDialogCB_AskOverwriteOrReplacePreviousFileHandleInput
  [0x0809CC98] = "choice", -- Task_MultichoiceMenu_HandleInput
  [0x08109BE4] = "item", -- Task_FieldItemContextMenuHandleInput
  [0x081393D4] = "forget", -- Task_InputHandler_SelectOrForgetMove
  [0x0811FB28] = "party", -- Task_HandleChooseMonInput
  [0x08122C5C] = "member", -- Task_HandleSelectionMenuInput
  [0x081256C0] = "pick_move", -- Task_HandleRestoreWhichMoveInput
  [0x08108F0C] = "bag", -- Task_BagMenu_HandleInput
  [0x081322D4] = "machines", -- Task_HandleListInput
  [0x0813DA68] = "berries", -- Task_BerryPouchMain
  [0x08132568] = "machine", -- Task_ContextMenu_HandleInput
  [0x0813DDA0] = "berry", -- Task_NormalContextMenu_HandleInput
  [0x0809AC10] = "clerk", -- Task_ShopMenu
  [0x0809BBC0] = "shop", -- Task_BuyMenu
  [0x0809BD8C] = "quantity", -- Task_BuyHowManyDialogueHandleInput
  [0x080CE8DC] = "evolution", -- Task_EvolutionScene
  [0x0802E674] = "target", -- HandleInputChooseTarget
  [0x0802E438] = "battle", -- HandleInputChooseAction
  [0x080E763C] = "battle", -- HandleInputChooseAction
  [0x0802EA10] = "moves", -- HandleInputChooseMove
  [0x080E7988] = "moves", -- OakOldManHandleInputChooseMove
  [0x0806B898] = "prompt", -- WaitForAorBPress
  [0x0809BF68] = "prompt", -- Task_ReturnToItemListAfterItemPurchase
  [0x081264C8] = "prompt", -- Task_DisplayLevelUpStatsPg1
  [0x08126528] = "prompt", -- Task_DisplayLevelUpStatsPg2
  [0x08125D2C] = "prompt", -- Task_LearnNextMoveOrClosePartyMenu
  [0x0812492C] = "prompt", -- Task_CancelAfterAorBPress
  [0x0812F0B0] = "prompt", -- Task_ControlsGuide_HandleInput
  [0x0812F4A8] = "prompt", -- Task_PikachuIntro_HandleInput
  [0x0811C834] = "prompt", -- Task_UseItem_Normal
  [0x0810A1D0] = "prompt", -- Task_WaitAButtonAndCloseContextMenu
  [0x08106BE8] = "prompt", -- Task_DexScreen_RegisterMonToPokedex
  [0x081265F8] = "prompt", -- Task_TryLearnNewMoves
  [0x080A1F48] = "prompt", -- Task_BattleUse_StatBooster_WaitButton_ReturnToBattle
  [0x0811CBE4] = "prompt", -- Task_EvoStone_CantEvolve
  [0x08132758] = "prompt", -- Task_WaitButtonAfterErrorPrint
  [0x0813E290] = "prompt", -- Task_WaitButtonBeforeDialogueWindowDestruction
  [0x081277AC] = "prompt", -- Task_ContinueChoosingMonsForBattle
  [0x0800C688] = "prompt", -- Task_SaveErrorStatus_RunPrinterThenWaitButton
  [0x080BF534] = "after_text", -- Task_ContinueTaskAfterMessagePrints
  [0x08108CFC] = "busy", -- Task_AnimateWin0v
  [0x08109298] = "busy", -- Task_AnimateSwitchPockets
  [0x080DD5A4] = "undecoded", -- HandleInputChooseAction
  [0x0811FEA4] = "undecoded", -- Task_HandleCancelChooseMonYesNoInput
  [0x08120AC4] = "undecoded", -- Task_HandleCancelParticipationYesNoInput
  [0x08123E8C] = "undecoded", -- Task_HandleSendMailToPCYesNoInput
  [0x08123F80] = "undecoded", -- Task_HandleLoseMailMessageYesNoInput
  [0x081094B0] = "undecoded", -- Task_MoveItemInPocket_HandleInput
  [0x08109DEC] = "undecoded", -- Task_SelectQuantityToToss
  [0x08109F44] = "undecoded", -- Task_WaitAB_RedrawAndReturnToBag
  [0x0810A85C] = "undecoded", -- Task_SelectQuantityToSell
  [0x0810AAF4] = "undecoded", -- Task_WaitPressAB_AfterSell
  [0x0810AB88] = "undecoded", -- Task_SelectQuantityToDeposit
  [0x08134840] = "undecoded", -- Task_InputHandler_Info
  [0x08138CD8] = "undecoded", -- Task_HandleInput_SelectMove
  [0x0802EF58] = "undecoded", -- HandleMoveSwitching
  [0x0809CFDC] = "undecoded", -- Hask_MultichoiceGridMenu_HandleInput
  [0x080CBB28] = "undecoded", -- Task_ListMenuHandleInput
  [0x080EB81C] = "undecoded", -- Task_TopMenuHandleInput
  [0x080EBAB8] = "undecoded", -- Task_TopMenu_ItemStorageSubmenu_HandleInput
  [0x080EBF40] = "undecoded", -- Task_MailboxPcHandleInput
  [0x0808C39C] = "undecoded", -- Task_PCMainMenu
  [0x08132BC8] = "undecoded", -- Task_QuantitySelect_HandleInput
  [0x08132E0C] = "undecoded", -- Task_AfterSale_ReturnToList
  [0x0813E010] = "undecoded", -- Task_Toss_SelectMultiple
  [0x0813E164] = "undecoded", -- Task_WaitButtonThenTossBerries
  [0x0813E690] = "undecoded", -- Task_Sell_SelectMultiple
  [0x0813E8D4] = "undecoded", -- Task_SellBerries_WaitButton
  [0x080469FC] = "undecoded", -- Task_HandleDaycareLevelMenuInput
  [0x080EC15C] = "undecoded", -- Task_MailSubmenuHandleInput
  [0x080EC324] = "undecoded", -- Task_MoveToBagYesNoMenuHandleInput
  [0x0814E830] = "undecoded", -- Task_ShowBerryCrushRankings
  [0x08153830] = "undecoded", -- Task_ShowDodrioBerryPickingRecords
  [0x0814B524] = "undecoded", -- Task_ShowPokemonJumpRecords
  [0x08080A4C] = "undecoded", -- Task_LinkupAwaitConnection
  [0x08115A68] = "undecoded", -- Task_TryBecomeLinkLeader
  [0x08116738] = "undecoded", -- Task_TryJoinLinkGroup
}

local code = {
  on_map = 0x08056534, -- CB1_Overworld
  in_battle = 0x080123E4, -- BattleMainCB1
  battle_opens = 0x080123BC, -- BeginBattleIntroDummy
  foe_is_out = 0x080136E4, -- BattleIntroPrintPlayerSendsOut
  first_turn = 0x0801385C, -- TryDoEventsBeforeFirstTurn
  battle_closes = 0x08015A30, -- FreeResetData_ReturnToOvOrDoEvolutions
  battle_closed = 0x08015B58, -- ReturnFromBattleToOverworld
}

local layout = {
  money = 0x290, bag = 0x310, people = 0x8E0, flags = 0xEE0, key = 0xF20,
  pockets = {
    { name = "items", first = 0, size = 42 },
    { name = "key_items", first = 42, size = 30 },
    { name = "balls", first = 72, size = 13 },
    { name = "machines", first = 85, size = 58 },
    { name = "berries", first = 143, size = 43 },
  },
  pockets_in_bag = 3,
  cases = { machines = "TM CASE", berries = "BERRY POUCH" },
  first_badge_flag = 0x820,
  badges = { "BOULDER", "CASCADE", "THUNDER", "RAINBOW", "SOUL", "MARSH", "VOLCANO", "EARTH" },
  text_box_tile = 0xF198,
  disguise = { mask = 1 << 15 | 1 << 13, type = 1 << 15, name = "GHOST" }, -- a ghost, and not unveiled
  title_menus = { [0] = { "NEW GAME" }, { "CONTINUE", "NEW GAME" }, { "CONTINUE", "NEW GAME", "MYSTERY GIFT" } },

  group_sizes = {
    5, 123, 60, 66, 4, 6, 8, 10, 6, 8, 20, 10, 8, 2, 10, 4, 2, 2, 2, 1, 1, 2,
    2, 3, 2, 3, 2, 1, 1, 1, 1, 7, 5, 5, 8, 8, 5, 5, 1, 1, 1, 2, 1,
  },
  first_place = 88, place_count = 109, place_stride = 4,
  primary_tiles = 640, attributes = 20, attribute_size = 4,
  tiles = { [0x1A] = "~~", [0x23] = "i", [0x54] = "rludo", [0xD0] = "bb" },
  warps = {
    [0x60] = true, [0x61] = true, [0x62] = "right", [0x63] = "left", [0x64] = "up", [0x65] = "down",
    [0x66] = true, [0x67] = true, [0x68] = true, [0x69] = true, [0x6A] = true, [0x6B] = true,
    [0x6C] = "right", [0x6D] = "left", [0x6E] = "right", [0x6F] = "left", [0x71] = true,
  },
  things = {
    [64] = { role = "nurse" },
    [68] = { role = "clerk" },
    [92] = { kind = "item" },
    [95] = { kind = "tree", needs = "cut" },
    [96] = { kind = "rock", needs = "rock_smash" },
    [97] = { kind = "boulder", needs = "strength" },
  },
}

local JOURNAL_PLAYS = 2
local ITEM_SCENE_TEXT = 0xBC

---A game that is continued first replays its journal, with the belongings of the time.
---@param m cartwright.View
---@return boolean
local function replaying(m)
  return m.journal >= JOURNAL_PLAYS
end

---@type table<string, gen3.Menu>
local menus = {}

---What can be done with a machine or a berry follows from how many entries there are.
---@param by_count table<integer, string[]>
---@return gen3.Menu
local function case_menu(by_count)
  return function(m)
    return { kind = "item", entries = by_count[m.menu_last + 1], cursor = m.menu_cursor + 1 }
  end
end

menus.machine = case_menu({ [2] = { "GIVE", "EXIT" }, [3] = { "USE", "GIVE", "EXIT" } })
menus.berry = case_menu({
  { "EXIT" },
  { "GIVE", "EXIT" },
  { "USE", "TOSS", "EXIT" },
  { "USE", "GIVE", "TOSS", "EXIT" },
})

function menus.names(m)
  local entries = { "NEW NAME" }
  for i = 0, 3 do
    entries[i + 2] = text.label(m.names[i])
  end
  return { kind = "choice", entries = entries, cursor = m.menu_cursor + 1 }
end

local item_scene_text = kit.u8(ITEM_SCENE_TEXT, 200)

return require("lib.gen3.profile")({
  id = "firered",
  name = "Pokémon FireRed",
  rom = {
    name = "USA 1.0",
    title = "POKEMON FIRE",
    sha256 = "3d0c79f1627022e18765766f6cb5ea067f6b5bf7dca115552189ad65a5c3a8ac",
    addresses = addresses,
    -- Without m4aSoundMain an evolution waits for its sound forever. Without SampleFreqSet the mixer
    -- has no samples to make; it also undoes m4aSoundVSyncOff, which goes with it.
    turbo = { idle_loop = 0x080008AA, skip = { 0x081DD598, 0x081DD728 } },
  },
  layout = layout,
  routines = routines,
  code = code,
  fields = {
    help_open = kit.at("help_open", kit.u8()),
    journal = kit.at("journal", kit.u8()),
    names = kit.at("names", kit.labels(4, 4)),
    item_menu = kit.resting("item_menu", kit.item_menu(0)),
    most_pieces = kit.resting("shop", kit.u16(0x14)),
    item_scene = kit.at("item_scene", kit.struct({ address = kit.u32(0), text = kit.to_ram(0, item_scene_text) })),
    summary_moves = kit.resting("summary", kit.to_ram(nil, kit.u16(0x3258, 4))),
    forget_cursor = kit.resting("forget_cursor", kit.u8()),
  },
  menus = menus,
  covered = function(m)
    return m.help_open == 1
  end,
  heap_text = function(m)
    if routines[m.screen_routine - 1] == "item_scene" then
      return m.item_scene.text, m.item_scene.address + ITEM_SCENE_TEXT
    end
  end,
  replaying = replaying,
  borrowed = replaying,
})
